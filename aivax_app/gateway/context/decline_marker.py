"""Takes out of a stream the marker by which a model says that it has no answer."""

import re

MARKER = "[NO_ANSWER]"

_WORD = MARKER.strip("[]")
# Models dress the marker in Markdown, or drop its brackets.
_OPENING = r"[*`\[<]{0,4}"
_WHOLE = re.compile(rf"{_OPENING}{_WORD}")
_BEGINNINGS = "|".join(_WORD[:length] for length in range(1, len(_WORD)))
_UNFINISHED = re.compile(rf"{_OPENING}(?:{_BEGINNINGS})?\Z")
_CLOSING = re.compile(r"[*`\]>]{0,4}[:.,]?\s*(?:[-\u2013\u2014]\s+)?")
_LONGEST_CLOSING = 8


class MarkerFilter:
    """Is fed pieces of text, and holds back only an end that may turn out to be the marker."""

    def __init__(self) -> None:
        self.found = False
        self.came_first = False
        self._spoke = False
        self._held = ""
        self._after_marker = False

    def feed(self, piece: str) -> str:
        return self._clean(self._held + piece, is_last=False)

    def flush(self) -> str:
        return self._clean(self._held, is_last=True)

    def _clean(self, pending: str, *, is_last: bool) -> str:
        shown, self._held = "", ""
        while True:
            if self._after_marker:
                if len(pending.rstrip()) <= _LONGEST_CLOSING and not is_last:
                    self._held = pending
                    return shown
                pending, self._after_marker = _CLOSING.sub("", pending, count=1), False
            match = _WHOLE.search(pending) or _UNFINISHED.search(pending)
            assert match
            shown += pending[: match.start()]
            self._spoke = self._spoke or bool(shown.strip())
            if not match[0].endswith(_WORD):
                break
            self.came_first = self.came_first or not self._spoke
            self.found = self._after_marker = True
            pending = pending[match.end() :]
        if not is_last:
            self._held = match[0]
        elif "_" not in match[0]:  # With the underscore, it is a marker that a token limit cut.
            shown += match[0]
        return shown
