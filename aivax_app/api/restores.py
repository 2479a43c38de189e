"""The reply to restoring a revision, which says how much came back."""

from collections.abc import Awaitable, Callable

from aivax_app.accounts import revisions
from aivax_app.api.envelope import Envelope


async def restored(
    restore: Callable[[str, int], Awaitable[list[str]]], subject_id: str, number: int
) -> Envelope[revisions.Restored]:
    seen = await revisions.latest(subject_id)
    left = await restore(subject_id, number)
    if not await revisions.was_restored(subject_id, number, since=seen):
        message = "Nothing changed."
    else:
        message = f"Revision {number} was restored{' in part' if left else ''}."
    return Envelope(message=message, data=revisions.Restored(not_restored=left))
