"""Hashes by which a message is recognised when a stateless caller sends it back."""

import hashlib
from typing import NamedTuple

import pydantic_core

from aivax_app.core.messages import Message


class Mark(NamedTuple):
    id: str | None
    chain: str
    """The hash of the message and all before it. The log uses it as the message's id."""
    previous: str
    """`whole` of the message before."""
    whole: str
    words: str
    """The hash of a reply's text without whitespace. Empty without text, as `calls` is without calls."""
    calls: str


def digest(*values: object) -> str:
    return hashlib.blake2b(pydantic_core.to_json(values), digest_size=16).hexdigest()


def mark(message: Message, before: Mark | None) -> Mark:
    words = calls = ""
    if message.role == "assistant":
        made = message.tool_calls or []
        squeezed = "".join(message.text.split())
        words = squeezed and digest(squeezed)
        calls = digest(sorted(call.id for call in made)) if made else ""
        # Parsed, since frameworks write the arguments out again with their own spacing.
        whole = digest(words, calls, [(call.function.name, call.function.parsed) for call in made])
    else:
        media = [part for part in message.parts if part.type != "text"]
        whole = digest(message.role, message.text, message.tool_call_id, media)
    chain = digest(before.chain if before else "", whole)
    return Mark(message.id, chain, before.whole if before else "", whole, words, calls)


def marks(history: list[Message]) -> list[Mark]:
    made: list[Mark] = []
    for message in history:
        made.append(mark(message, made[-1] if made else None))
    return made


def anchored(given: list[Mark], position: int, chain: str) -> list[Mark]:
    """The same marks, continuing the chain that the message at `position` was first part of."""
    if given[position].chain == chain:
        return given
    made = [*given[:position], given[position]._replace(chain=chain)]
    for later in given[position + 1 :]:
        made.append(later._replace(chain=digest(made[-1].chain, later.whole)))
    return made
