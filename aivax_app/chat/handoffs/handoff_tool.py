"""The tool by which the assistant asks for a person, and the system text that explains their messages."""

from typing import Any

from aivax_app.chat.handoffs import absences, handoffs
from aivax_app.chat.sessions import history
from aivax_app.chat.tables import ChatSession
from aivax_app.core.errors import AivaxError
from aivax_app.gateway.inference import Caller
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed
from aivax_app.store.database import Db, looks_up
from aivax_app.transcripts.trace import Piece

NAME = "hand_off_to_person"

_DESCRIPTION = (
    "Asks a person on the support team to join this conversation. "
    "Use it when the user asks for a human, or needs something that you cannot do."
)
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string", "description": "One sentence on what the user needs."}},
    "required": ["reason"],
}
ASKED = (
    "The support team has been told, and nobody has joined yet. "
    "Tell the user so, briefly, and promise no time. You may keep helping while they wait."
)
_LEFT_FOR_LATER = (
    "Nobody can join now. {why} The request is in the team's inbox, and they will reply in this "
    "conversation. Tell the user so, briefly, with the time of the team's return and its time zone if you "
    "know them. The user has been shown how to leave an email address. You may keep helping."
)
_WHO_SAID_WHAT = (
    "A person on the support team took part in this conversation. Their messages begin with "
    "[Name, support team]: those words are theirs, not yours, so respect what they told the user. "
    "You are the assistant, answering again now. Never begin a message that way, or speak as that person."
)


def tool(session: ChatSession) -> ServerTool:
    async def run(arguments: dict[str, Any], _: Caller) -> str:
        try:
            standing = await handoffs.request(session.id, "assistant", arguments["reason"])
        except AivaxError as error:
            raise ToolFailed("the support team cannot be called now.", error.message) from None
        return _LEFT_FOR_LATER.format(why=absences.for_model(standing.absence)) if standing.absence else ASKED

    return ServerTool(NAME, _DESCRIPTION, _SCHEMA, run)


@looks_up
def context(db: Db, session_id: str) -> list[Piece]:
    return [Piece("takeover", _WHO_SAID_WHAT)] if history.has_staff_reply(db, session_id) else []
