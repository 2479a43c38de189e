"""Turns the attachments of a conversation into what its model can read."""

from aivax_app.gateway import prompt
from aivax_app.gateway.inference import Inference
from aivax_app.logs.trace import Piece
from aivax_app.messages import Message


async def for_model(inference: Inference, messages: list[Message]) -> tuple[list[Message], list[Piece]]:
    """The pieces are notes for the log, not system text."""
    return [prompt.media_as_notices(message) for message in messages], []
