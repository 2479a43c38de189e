"""What a visitor may open of the sources that an answer in their own session cited."""

from cryptography.fernet import InvalidToken
from pydantic import BaseModel

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import SessionMessage
from aivax_app.core.errors import NotFound
from aivax_app.gateway import gateways
from aivax_app.knowledge import cited_passages
from aivax_app.knowledge.cited_passages import Cited, Loss
from aivax_app.knowledge.filters.fields import scope_of
from aivax_app.knowledge.tables import Original
from aivax_app.store.database import Db, reads
from aivax_app.store.secrets import seal, unseal


class FileTicket(BaseModel):
    """Names one cited file. Its address shows in a tab and gets shared, so it must not hold a session key."""

    session_id: str
    message_id: str
    number: int
    source: str

    def sealed(self) -> str:
        return seal(self.model_dump_json())


@reads
def passages(db: Db, opened: sessions.Opened, message_id: str, number: int) -> list[Cited | Loss]:
    """The passages behind `[number]` in that answer, best match first."""
    chat_clients.expect_running(opened.client)
    is_it = (SessionMessage.id == message_id, SessionMessage.role == "assistant")
    answer = history.last(db, opened.session.id, *is_it)
    sources = answer.message.sources if answer and opened.client.parameters.show_cited_passages else None
    marks = [mark for source in sources or () if source.number == number for mark in source.passages]
    if not marks:
        raise NotFound("This conversation has no such citation.")
    gateway = gateways.get.within(db, opened.client.gateway_id)
    in_use = [str(one) for one in gateway.parameters.knowledge_collections]
    filter, session = gateway.parameters.knowledge_filter, opened.session
    scope = scope_of(filter, gateway.id, session.tag, session.caller_metadata)
    return cited_passages.find.within(db, marks, in_use, scope)


@reads
def original(db: Db, sealed_ticket: str) -> Original:
    """Checks everything again, so that a ticket stops working as soon as its citation would."""
    try:
        ticket = FileTicket.model_validate_json(unseal(sealed_ticket))
    except (InvalidToken, ValueError):
        raise NotFound("No such file.") from None
    opened = sessions.by_id.within(db, ticket.session_id)
    for one in passages.within(db, opened, ticket.message_id, ticket.number):
        if isinstance(one, Cited) and one.original and one.original.source == ticket.source:
            return one.original
    raise NotFound("No such file.")
