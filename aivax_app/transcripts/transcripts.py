"""Reads one logged conversation: its entries, traces and files."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import col, select

from aivax_app.core.errors import NotFound
from aivax_app.media.tables import Attachment, AttachmentUse
from aivax_app.store.database import Db, get_or_raise, reads
from aivax_app.transcripts.tables import ContextText, Conversation, LogEntry
from aivax_app.transcripts.trace import Piece, Trace


@dataclass(frozen=True)
class Transcript:
    conversation: Conversation
    entries: list[LogEntry]


@reads
def transcript(db: Db, conversation_id: str, *, after: int = 0) -> Transcript:
    conversation = get_or_raise(db, Conversation, conversation_id, "No such conversation.")
    query = select(LogEntry).where(LogEntry.conversation_id == conversation_id, col(LogEntry.id) > after)
    return Transcript(conversation, list(db.exec(query.order_by(col(LogEntry.id)))))


@reads
def exists(db: Db, conversation_id: str) -> bool:
    return db.scalar(select(Conversation.id).where(Conversation.id == conversation_id)) is not None


def id_in_session(db: Db, conversation_token: str) -> str | None:
    """The id of the log of a session's current conversation, if it is logged."""
    mine = (Conversation.scope == "session", Conversation.token == conversation_token)
    return db.scalar(select(Conversation.id).where(*mine))


@reads
def trace_of(db: Db, entry: LogEntry) -> Trace | None:
    stored = entry.details.get("trace")
    if stored is None:
        return None
    hashes = [stored["tools"], *(piece.get("hash") for piece in stored["pieces"])]
    rows = db.exec(select(ContextText).where(col(ContextText.hash).in_(filter(None, hashes))))
    texts = {row.hash: row.text for row in rows}
    pieces = [
        Piece(text=texts.get(piece.get("hash"), ""), **{key: piece[key] for key in piece if key != "hash"})
        for piece in stored["pieces"]
    ]
    return Trace(**stored | {"pieces": pieces, "tools": json.loads(texts.get(stored["tools"], "[]"))})


@reads
def attachment(db: Db, attachment_id: str) -> Attachment:
    """Finds a file only if it is in a logged conversation. Staff may not see one that was never sent."""
    is_logged = select(AttachmentUse).where(AttachmentUse.attachment_id == attachment_id).exists()
    found = db.scalar(select(Attachment).where(Attachment.id == attachment_id, is_logged))
    if found is None:
        raise NotFound("No such file.")
    return found


def load_failures(entry: LogEntry, wanted: Callable[[str], bool] = lambda source: True) -> list[str]:
    """The context that could not be loaded for this step, each with the reason."""
    pieces = entry.details.get("trace", {}).get("pieces", ())
    return [
        f"{piece.get('label') or piece['source']}: {piece['failure']}"
        for piece in pieces
        if "failure" in piece and wanted(piece["source"])
    ]
