"""Makes a message of what a page sent, whose types Reflex does not check."""

from aivax_app.clients import attachments
from aivax_app.errors import InvalidInput, TooLarge
from aivax_app.messages import Message, Part
from aivax_app.ui.chat.addresses import is_key
from aivax_app.ui.chat.notices import MAX_MESSAGE_LENGTH


def check_message(text: object, file_ids: object) -> None:
    if not isinstance(file_ids, list) or not all(is_key(file_id) for file_id in file_ids):
        raise InvalidInput("A message's files are a list of ids.")
    if not isinstance(text, str) or not (text.strip() or file_ids):
        raise InvalidInput("A message needs text or a file.")
    if len(text) > MAX_MESSAGE_LENGTH:
        raise TooLarge("The message is too long.")


async def message_of(session_id: str, text: str, file_ids: list[str]) -> Message:
    if not file_ids:
        return Message(role="user", content=text)
    files = await attachments.parts_for(session_id, file_ids)
    return Message(role="user", content=[Part.of(text), *files] if text.strip() else files)
