"""Media that comes inside an API message. It is stored as attachments, so the history only refers to it."""

import asyncio

from aivax_app.chat.sessions import attachments
from aivax_app.chat.sessions.sessions import Opened
from aivax_app.core.errors import InvalidInput, TooLarge
from aivax_app.core.messages import Message, Part
from aivax_app.media import intake, payloads
from aivax_app.store import files

_UNREADABLE = ("file_unreadable", "file_empty")


async def stored(opened: Opened, messages: list[Message], *, any_kind: bool = False) -> list[Message]:
    """`any_kind` is for the operator's own backend, to which `inputModes` does not apply."""
    media = [sum(part.type != "text" for part in message.parts) for message in messages]
    attachments.check_count(max(media, default=0))
    if sum(media) > attachments.MAX_FILES_A_DAY:
        raise TooLarge(
            f"A request can have {attachments.MAX_FILES_A_DAY} attachments.", code="too_many_files"
        )
    return [
        message.with_parts([await _taken(opened, part, any_kind=any_kind) for part in message.parts])
        if count
        else message
        for message, count in zip(messages, media, strict=True)
    ]


async def checked(opened: Opened, parts: list[Part]) -> list[Part]:
    """For a request's `context`, which obeys the same rules but is stored nowhere."""
    attachments.check_count(sum(part.type != "text" for part in parts))
    return [await _taken(opened, part, keep=False) for part in parts]


async def _taken(opened: Opened, part: Part, *, any_kind: bool = False, keep: bool = True) -> Part:
    session_id, parameters = opened.session.id, opened.client.parameters
    if part.type == "text":
        return part
    if part.file_id:
        return (await attachments.parts_for(session_id, [part.file_id]))[0]
    name = payloads.name_of(part)
    try:
        async with files.scratch() as folder:
            file = await payloads.take(part, folder, attachments.max_bytes(parameters))
            if not any_kind:
                attachments.check_allowed(parameters, file)
            if not keep:
                return await _inline(file)
            attachment = await attachments.keep(session_id, file)
    except TooLarge as error:
        raise TooLarge(f"{name}: {error.message}", code=error.code) from None
    except InvalidInput as error:
        if error.code not in _UNREADABLE:
            raise
        return Part(type="file", file={"filename": name, "error": error.message})
    return (await attachments.parts_for(session_id, [attachment.id]))[0]


async def _inline(file: intake.File) -> Part:
    """Inlines the bytes that were checked, since a URL could serve different ones later."""
    content = await asyncio.to_thread(payloads.encoded, file.path)
    return Part(type="file", file={"filename": file.name, "file_data": content})
