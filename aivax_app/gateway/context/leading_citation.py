"""Moves a citation from the start of a streamed answer to its end. Small models like to begin with it."""

import re

_MAY_BE_ONE = re.compile(r"\s*(\[\d{0,4}(\]\s*)?)?")
_LEADING = re.compile(r"\s*(\[\d{1,4}\])\s+")


class LeadingCitation:
    def __init__(self) -> None:
        self._held = self._citation = self._rest = ""

    def feed(self, piece: str) -> str:
        if not self._rest:
            piece, self._held = self._held + piece, ""
            if _MAY_BE_ONE.fullmatch(piece):
                self._held = piece
                return ""
            if leading := _LEADING.match(piece):
                self._citation, piece = leading[1], piece[leading.end() :]
        self._rest += piece
        return piece

    def flush(self) -> str:
        return self._held if self._citation in self._rest else f" {self._citation}"
