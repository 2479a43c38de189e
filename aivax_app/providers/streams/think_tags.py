"""Separates the reasoning that some models write between <think> tags at the start of their answer."""

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    """A tag later in the answer is left alone: there, the model is talking about it."""

    def __init__(self) -> None:
        self._place = "start"
        self._held = ""

    @property
    def are_over(self) -> bool:
        return self._place == "answer"

    def feed(self, piece: str) -> tuple[str, str]:
        """Returns (reasoning, text), holding back what may turn out to be part of a tag."""
        if self._place == "answer":
            return "", piece
        pending, self._held = self._held + piece, ""
        if self._place == "start":
            opening = pending.lstrip()
            if opening.startswith(_OPEN):
                self._place, pending = "thinking", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening):
                self._held = pending
                return "", ""
            else:
                self._place = "answer"
                return "", pending
        reasoning = ""
        if self._place == "thinking":
            reasoning, closed, pending = pending.partition(_CLOSE)
            if not closed:
                start = reasoning.rfind("<")
                if start >= 0 and _CLOSE.startswith(reasoning[start:]):
                    reasoning, self._held = reasoning[:start], reasoning[start:]
                return reasoning, ""
            self._place = "after thinking"
        if text := pending.lstrip():
            self._place = "answer"
        return reasoning, text

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._place == "thinking" else ("", held)
