"""What one of the doctor's checks has to say."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str
