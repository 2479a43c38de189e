"""The shapes of successful replies."""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel

from aivax_app.accounts import revisions
from aivax_app.core.settings import settings

Data = TypeVar("Data")


class Envelope(BaseModel, Generic[Data]):
    message: str | None = None
    data: Data


Done = Envelope[None]


def done(message: str) -> Done:
    return Done(message=message, data=None)


def public_url(request: Request) -> str:
    return settings().public_url or str(request.base_url).rstrip("/")


async def restored(
    restore: Callable[[str, int], Awaitable[list[str]]], subject_id: str, number: int
) -> Envelope[revisions.Restored]:
    """Restores a revision, and says in the message how much came back."""
    seen = await revisions.latest(subject_id)
    left = await restore(subject_id, number)
    if not await revisions.was_restored(subject_id, number, since=seen):
        message = "Nothing changed."
    else:
        message = f"Revision {number} was restored{' in part' if left else ''}."
    return Envelope(message=message, data=revisions.Restored(not_restored=left))
