"""The files of a session: which ones it may send, how messages refer to them, and when they are deleted.

A refusal's `code` is one of `file_too_large`, `image_too_large`, `file_empty`, `file_unreadable`,
`file_not_allowed` (its input mode is off), `file_unsupported`, `upload_limit`, `too_many_files`
and `file_not_found`.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from datetime import timedelta

from sqlalchemy import delete, exists, func
from sqlmodel import col, select

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.clients.parameters import ClientParameters, InputMode
from aivax_app.chat.sessions import sessions
from aivax_app.chat.tables import ChatSession
from aivax_app.core.errors import InvalidInput, NotFound, RateLimited
from aivax_app.core.messages import Part
from aivax_app.media import intake
from aivax_app.media.file_responses import response  # noqa: F401 (the doors serve files with it)
from aivax_app.media.tables import Attachment, AttachmentUse, MediaText
from aivax_app.store import files
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

MAX_PER_MESSAGE = 10
MAX_FILES_A_DAY = 100
MAX_MEGABYTES_A_DAY = 250

_DAY = timedelta(days=1)
_SWEPT_AT_ONCE = 200
_HAS_NO_FILE = ~exists().where(col(Attachment.digest) == MediaText.digest)


def max_bytes(parameters: ClientParameters) -> int:
    return parameters.max_file_megabytes * intake.MEGABYTE


async def receive(
    opened: sessions.Opened, name: str, chunks: AsyncIterator[bytes], modes: list[InputMode] | None = None
) -> Attachment:
    """The same file under the same name is stored once, and keeps its id. A messenger has its own `modes`."""
    chat_clients.expect_running(opened.client)
    parameters = opened.client.parameters
    if modes is not None:
        parameters = parameters.model_copy(update={"input_modes": modes})
    if not parameters.input_modes and not parameters.upload_unsupported_files:
        raise InvalidInput("This chat takes no attachments.", code="file_not_allowed")
    await _check_room(opened.session.id, 0)
    async with files.scratch() as folder:
        file = await intake.take(folder, name, chunks, max_bytes(parameters))
        check_allowed(parameters, file)
        return await keep(opened.session.id, file)


def check_allowed(parameters: ClientParameters, file: intake.File) -> None:
    if file.kind == "other":
        if not parameters.upload_unsupported_files:
            message = f"{file.name} is of a type that cannot be read, and uploadUnsupportedFiles is off."
            raise InvalidInput(message, code="file_unsupported")
    elif (mode := file.kind.title()) not in parameters.input_modes:
        message = f"{file.name} needs {mode} among the chat client's inputModes."
        raise InvalidInput(message, code="file_not_allowed")


async def keep(session_id: str, file: intake.File) -> Attachment:
    return await _same(session_id, file) or await _add(session_id, await intake.normalised(file))


@writes
def _same(db: Db, session_id: str, file: intake.File) -> Attachment | None:
    query = select(Attachment).filter_by(session_id=session_id, digest=file.digest, filename=file.name)
    same = db.scalar(query.with_for_update())
    if same and not same.sent:
        same.created_at = now()
    return same


@writes
def _add(db: Db, session_id: str, file: intake.File) -> Attachment:
    session = sessions.locked_active(db, session_id)
    if same := _same.within(db, session_id, file):
        return same
    _check_room.within(db, session_id, file.size)
    attachment = Attachment(
        session_id=session_id,
        person_id=session.person_id,
        filename=file.name,
        kind=file.kind,
        media_type=file.media_type,
        size=file.size,
        digest=file.digest,
    )
    db.add(attachment)
    db.flush()
    files.keep(file.path, attachment.id)
    if file.preview:
        files.keep(file.preview, attachment.preview_name)
    return attachment


@reads
def _check_room(db: Db, session_id: str, size: int) -> None:
    totals = select(func.count(), func.sum(Attachment.size), func.min(Attachment.created_at))
    recent = totals.where(Attachment.session_id == session_id, Attachment.created_at > now() - _DAY)
    count, used, oldest = db.exec(recent).one()
    if count and (count >= MAX_FILES_A_DAY or used + size > MAX_MEGABYTES_A_DAY * intake.MEGABYTE):
        raise RateLimited(
            f"A session may send {MAX_FILES_A_DAY} files and {MAX_MEGABYTES_A_DAY} MB a day.",
            retry_after=max(1, round((oldest + _DAY - now()).total_seconds())),
            code="upload_limit",
        )


@reads
def of_session(db: Db, session_id: str, attachment_id: str, *, lock: bool = False) -> Attachment:
    attachment = db.get(Attachment, attachment_id, with_for_update=lock or None)
    if attachment is None or attachment.session_id != session_id:
        raise NotFound("This session has no such file.", code="file_not_found")
    return attachment


@writes
def parts_for(db: Db, session_id: str, attachment_ids: Sequence[str]) -> list[Part]:
    """Marks the files as sent in a message. Files that are never sent are deleted after a day."""
    ids = list(dict.fromkeys(attachment_ids))
    check_count(len(ids))
    found = {id: of_session.within(db, session_id, id, lock=True) for id in sorted(ids)}
    for attachment in found.values():
        attachment.sent = True
    return [found[id].to_part() for id in ids]


def check_count(count: int) -> None:
    if count > MAX_PER_MESSAGE:
        raise InvalidInput(f"A message can have {MAX_PER_MESSAGE} attachments.", code="too_many_files")


async def sweep_unused() -> None:
    """Deletes the files, and the text made from them, that nothing refers to."""
    while await _delete_some() == _SWEPT_AT_ONCE:
        pass
    await _delete_texts()
    await asyncio.to_thread(files.remove_abandoned_scratch, _DAY.total_seconds())


@writes
def _delete_some(db: Db) -> int:
    in_a_log = exists().where(col(AttachmentUse.attachment_id) == Attachment.id)
    has_session = exists().where(col(ChatSession.id) == Attachment.session_id)
    abandoned = ~col(Attachment.sent) & (col(Attachment.created_at) < now() - _DAY)
    query = select(Attachment).where(~in_a_log, abandoned | ~has_session).limit(_SWEPT_AT_ONCE)
    unused = list(db.exec(query.with_for_update(skip_locked=True)))
    for attachment in unused:
        # The files go first: a crash then leaves a row, which the next sweep finds.
        files.remove(attachment.id)
        db.delete(attachment)
    db.flush()
    db.exec(delete(MediaText).where(col(MediaText.digest).in_({one.digest for one in unused}), _HAS_NO_FILE))
    return len(unused)


@writes
def _delete_texts(db: Db) -> None:
    """Deletes the text made from the files of chat completions, which are never stored."""
    db.exec(delete(MediaText).where(col(MediaText.created_at) < now() - _DAY, _HAS_NO_FILE))
