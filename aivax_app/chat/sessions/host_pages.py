"""The page of the customer's site on which a visitor last had the chat. The visitor's browser reports it."""

import re
from datetime import datetime

from sqlmodel import SQLModel

from aivax_app.chat.sessions import sessions
from aivax_app.core.foreign_json import storable
from aivax_app.store import prepared
from aivax_app.store.columns import created, now, owned_by, text
from aivax_app.store.database import Db, looks_up, writes

MAX_ADDRESS_LENGTH = 1000


class HostPage(SQLModel, table=True):
    __tablename__ = "host_page"  # pyright: ignore[reportAssignmentType]

    session_id: str = owned_by("chat_session", primary_key=True)
    address: str = text()
    opened_at: datetime = created()

    @property
    def is_linkable(self) -> bool:
        """A browser reads a backslash as a slash, and `shop.example@` as a user name, not a host."""
        return bool(re.fullmatch(r"https?://[^\s/\\@]+(/[^\s\\]*)?", self.address, re.IGNORECASE))


async def note(session_id: str, reported: object) -> None:
    """A query or a fragment is dropped, since it may hold a token."""
    if not session_id or not isinstance(reported, str):
        return
    address = storable(re.split(r"[?#]", reported[:MAX_ADDRESS_LENGTH], maxsplit=1)[0]).strip()
    if address and address != await _address(session_id):
        await _save(session_id, address)


@looks_up
def _address(db: Db, session_id: str) -> str:
    page = prepared.get(db, HostPage, session_id)
    return page.address if page else ""


@writes
def _save(db: Db, session_id: str, address: str) -> None:
    if sessions.locked(db, session_id):
        db.merge(HostPage(session_id=session_id, address=address, opened_at=now()))
