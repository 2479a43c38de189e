"""What a visitor may open of the sources that an answer in their own session cited."""

from dataclasses import replace

from cryptography.fernet import InvalidToken
from pydantic import BaseModel

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import SessionMessage
from aivax_app.core.errors import NotFound
from aivax_app.gateway import gateways
from aivax_app.gateway.guardrails import terms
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
    found = cited_passages.find.within(db, marks, in_use, scope)
    if not (blocked := gateway.parameters.guardrails.blocked_terms):
        return found
    return [_masked(one, terms.compiled(tuple(blocked))) if isinstance(one, Cited) else one for one in found]


def _masked(cited: Cited, blocked: terms.Terms) -> Cited:
    """A file cannot be masked, so it is not offered once it is known to hold a term."""
    text, headings = blocked.masked(cited.text), blocked.masked(cited.headings)
    is_clean = (text, headings) == (cited.text, cited.headings)
    if is_clean and not (cited.original and blocked.first_in(cited.original.source)):
        return cited
    return replace(cited, text=text, headings=headings, original=None)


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
