"""The result of one of the doctor's checks."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str
