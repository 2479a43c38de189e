"""Text that stands for an attachment, and is cut to the room that the model has."""

from aivax_app.core.messages import Message, Part
from aivax_app.gateway.context.context_window import estimate_text

MAX_TOKENS = 60_000
"""For all of a conversation's attachments together, however large the context."""

_SHORTEST_TOKENS = 60


class Extract(Part):
    """An attachment's text. Its first and last lines name the attachment, and are never cut."""

    def clipped(self, tokens: int) -> "Extract":
        if estimate_text(self.text or "") <= tokens:
            return self
        opening, _, rest = (self.text or "").partition("\n")
        body, _, closing = rest.rpartition("\n")
        cut = "[The rest did not fit. Say so if it matters.]"
        room = max(_SHORTEST_TOKENS, tokens - estimate_text(opening + cut + closing))
        if estimate_text(body) <= room:
            return self
        kept = body.encode(errors="replace")[: room * 4].decode(errors="ignore")
        return Extract(type="text", text=f"{opening}\n{kept}\n{cut}\n{closing}")


def extract(what: str, name: str, text: str) -> Extract:
    return Extract(type="text", text=f'[{what} "{name}":]\n{text}\n[End of "{name}".]')


def fitted(messages: list[Message], room: int | None) -> list[Message]:
    """Gives attachments at most three fifths of `room`, newest first. The rest is for the messages."""
    left = MAX_TOKENS if room is None else min(MAX_TOKENS, room * 3 // 5)

    def shortened(message: Message) -> Message:
        nonlocal left
        if message.companions:
            message = message.model_copy(update={"companions": [shortened(m) for m in message.companions]})
        if not isinstance(message.content, list):
            return message
        parts = list(message.content)
        found = [(index, part) for index, part in enumerate(parts) if isinstance(part, Extract)]
        # Shortest first, so that the room which one does not need goes to the others.
        for done, (index, part) in enumerate(sorted(found, key=lambda pair: len(pair[1].text or ""))):
            parts[index] = part.clipped(left // (len(found) - done))
            left -= estimate_text(parts[index].text or "")
        return message.with_parts(parts)

    return [shortened(message) for message in reversed(messages)][::-1]
