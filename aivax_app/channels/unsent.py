"""What a conversation shows as said, and its messenger has not taken yet."""

from dataclasses import dataclass, field

from sqlmodel import select

from aivax_app.channels import chats
from aivax_app.channels.tables import Outbound
from aivax_app.clients.tables import WEB, ChatSession
from aivax_app.store.database import Db, reads


@dataclass(frozen=True)
class Unsent:
    message_ids: list[str] = field(default_factory=list)
    cause: str = ""
    """Empty unless the messenger has failed while they wait."""


@reads
def of_session(db: Db, session_id: str) -> Unsent:
    session = db.get(ChatSession, session_id)
    chat = chats.of_session(db, session) if session and session.channel != WEB else None
    rows = list(db.exec(select(Outbound).where(Outbound.chat_id == chat.row.id))) if chat else []
    if not chat or not rows:
        return Unsent()
    failed_at = chat.integration.last_error_at
    has_failed = failed_at and failed_at >= min(row.created_at for row in rows)
    ids = {one for row in rows for one in row.content.get("message_ids", ())}
    return Unsent(sorted(ids), chat.integration.last_error if has_failed else "")
