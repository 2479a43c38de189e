"""A provider's JSON, in which anything may be missing, null or of another type."""

import codecs
import math
import re
from typing import Any

import pydantic_core

# Phones cut texts and names in the middle of an emoji, and one such character must not lose the message.
_UNSTORABLE = re.compile(
    rb"\\u(?i:0000|d[89ab][0-9a-f]{2}(?!\\ud[c-f])|(?<!\\ud[89ab]..\\u)d[c-f][0-9a-f]{2})"
)


class Loose:
    """Reading never fails: what is not there, or not of the type asked for, is empty."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    @classmethod
    def parse(cls, body: bytes) -> "Loose":
        """Raises ValueError."""
        # With escaped backslashes spelt another way, each that is left begins an escape.
        repaired = _UNSTORABLE.sub(rb"\\ufffd", body.replace(rb"\\", rb"\u005c"))
        return cls(pydantic_core.from_json(repaired.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False))

    def __getitem__(self, key: str) -> "Loose":
        return Loose(self.value.get(key) if isinstance(self.value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def items(self) -> list["Loose"]:
        return [Loose(item) for item in self.value] if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        return "" if self.integer is None else str(self.integer)

    @property
    def integer(self) -> int | None:
        return self.value if type(self.value) is int and abs(self.value) < 2**63 else None

    @property
    def number(self) -> float | None:
        try:
            number = float(self.value)
        except (TypeError, ValueError, OverflowError):
            return None
        return number if math.isfinite(number) else None
