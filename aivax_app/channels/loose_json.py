"""A provider's JSON, in which anything may be missing, null or of another type."""

import math
from typing import Any

from aivax_app.core import foreign_json


class Loose:
    """Reading never fails: a value that is missing, or of another type, reads as empty."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    @classmethod
    def parse(cls, body: bytes) -> "Loose":
        """Raises ValueError."""
        return cls(foreign_json.lenient(body))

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
