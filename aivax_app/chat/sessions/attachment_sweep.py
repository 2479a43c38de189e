"""Deletes the files, and the text made of them, that nothing refers to."""

import asyncio
from datetime import timedelta

from sqlalchemy import delete, exists
from sqlmodel import col, select

from aivax_app.chat.tables import ChatSession
from aivax_app.media.tables import Attachment, AttachmentUse, MediaText
from aivax_app.store import files
from aivax_app.store.columns import now
from aivax_app.store.database import Db, writes

_GRACE = timedelta(days=1)
_SWEPT_AT_ONCE = 200
_HAS_NO_FILE = ~exists().where(col(Attachment.digest) == MediaText.digest)


async def sweep_unused() -> None:
    while await _delete_some() == _SWEPT_AT_ONCE:
        pass
    await _delete_texts()
    await asyncio.to_thread(files.remove_abandoned_scratch, _GRACE.total_seconds())


@writes
def _delete_some(db: Db) -> int:
    in_a_log = exists().where(col(AttachmentUse.attachment_id) == Attachment.id)
    has_session = exists().where(col(ChatSession.id) == Attachment.session_id)
    abandoned = ~col(Attachment.sent) & (col(Attachment.created_at) < now() - _GRACE)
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
    """Those of chat completions, whose files are never stored."""
    db.exec(delete(MediaText).where(col(MediaText.created_at) < now() - _GRACE, _HAS_NO_FILE))
