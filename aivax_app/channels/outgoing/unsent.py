"""What a conversation shows as said, and its messenger has not taken yet."""

from dataclasses import dataclass, field

from sqlmodel import select

from aivax_app.channels import chats
from aivax_app.channels.tables import Outbound
from aivax_app.chat.tables import WEB, ChatSession
from aivax_app.store.database import Db, reads


@dataclass(frozen=True)
class Unsent:
    message_ids: list[str] = field(default_factory=list)
    cause: str = ""
    """Empty unless the messenger has failed while they wait."""
    set_aside_ids: list[str] = field(default_factory=list)
    """These no longer wait. They are sent only if an operator tries them again."""


@reads
def of_session(db: Db, session_id: str) -> Unsent:
    session = db.get(ChatSession, session_id)
    chat = chats.of_session(db, session) if session and session.channel != WEB else None
    rows = list(db.exec(select(Outbound).where(Outbound.chat_id == chat.row.id))) if chat else []
    waiting = [row for row in rows if row.set_aside_at is None]
    given_up = [row for row in rows if row.set_aside_at is not None]
    cause = next((row.error for row in waiting if row.error), "")
    return Unsent(_message_ids(waiting), cause, _message_ids(given_up))


def _message_ids(rows: list[Outbound]) -> list[str]:
    return sorted({one for row in rows for one in row.content.get("message_ids", ())})
