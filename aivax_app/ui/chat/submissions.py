"""Validates what a page sent, since Reflex checks no types, and starts its turn."""

import asyncio
from typing import Annotated

from pydantic import StringConstraints

from aivax_app.chat.clients import limits
from aivax_app.chat.leads import leads
from aivax_app.chat.page_tools import page_offer
from aivax_app.chat.sessions import attachments, history
from aivax_app.chat.tables import ChatClient
from aivax_app.chat.turns import turns
from aivax_app.core.errors import AivaxError, Forbidden, InvalidInput, WorkerStopped
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import Message, Part
from aivax_app.core.wire import Wire, parse
from aivax_app.ui.chat.addresses import is_key

# Long enough for a stopped turn to end.
_BUSY_SECONDS = 3

_Id = Annotated[str, StringConstraints(pattern=r"^[ -~]{1,200}$")]


class Outgoing(Wire):
    id: _Id
    text: object
    file_ids: list[_Id]


def checked(message: object, client: ChatClient) -> Outgoing:
    outgoing = parse(Outgoing, message)
    if not isinstance(outgoing.text, str) or not (outgoing.text.strip() or outgoing.file_ids):
        raise InvalidInput("A message needs text or a file.")
    limits.check_length(outgoing.text, client.limits.max_message_length or limits.USUAL_MESSAGE_LENGTH)
    return outgoing


async def expect_lead(client: ChatClient, session_id: str) -> None:
    if client.parameters.lead_form.before_chat == "Required" and not await leads.was_left(session_id):
        raise Forbidden("This chat client asks for contact details first.", code="lead_required")


async def offer_of(page: object) -> tuple[page_offer.Offer, list[InvalidInput]]:
    if not isinstance(page, dict) or not (tab := page.get("tab")) or not is_key(tab):
        raise InvalidInput("A page names its tab.")
    given = tab, page.get("context", ""), page.get("tools")
    return await asyncio.to_thread(page_offer.read, *given) if page.get("tools") else page_offer.read(*given)


async def deliver(session_id: str, outgoing: Outgoing, offer: page_offer.Offer) -> None:
    """Raises only if the message is not in the history. Any later failure reaches the page by the feed."""
    prompt = offer.prompt([await _message_of(session_id, outgoing)], key=outgoing.id)
    try:
        started = await turns.start(session_id, prompt, wait=_BUSY_SECONDS)
    except AivaxError:
        # A message that is resent after a lost connection may be refused because its own turn is running.
        if await history.holds(session_id, outgoing.id):
            return
        raise
    try:
        await started.result()
    except WorkerStopped:
        raise
    except AivaxError:
        return


async def _message_of(session_id: str, outgoing: Outgoing) -> Message:
    text = storable(str(outgoing.text))
    if not outgoing.file_ids:
        return Message(role="user", content=text)
    files = await attachments.parts_for(session_id, outgoing.file_ids)
    return Message(role="user", content=[Part.of(text), *files] if text.strip() else files)
