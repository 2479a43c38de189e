"""What a page holds, in points from its top left corner, with its text upright."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

_AMOUNT = re.compile(r"[\W_]*(?:[A-Z]{1,3}\W{0,2})?\d[\d\W]*(?:[^\W\d]{1,4}\W?)?")


@dataclass(slots=True)
class Text:
    """A word, or a phrase: the words of a line between two wide gaps."""

    text: str
    left: float
    right: float
    base: float
    size: float
    order: int = 0
    """When it was drawn."""
    bold: bool = False

    @property
    def top(self) -> float:
        return self.base - 0.8 * self.size

    @property
    def bottom(self) -> float:
        return self.base + 0.2 * self.size

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return self.base - 0.3 * self.size

    def shares_width(self, other: "Text") -> bool:
        return self.left < other.right and other.left < self.right


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, text: Text) -> bool:
        return self.left <= text.centre <= self.right and self.top <= text.middle <= self.bottom


class Rule(NamedTuple):
    """A straight line. A horizontal one is `at` a height, and runs from left to right."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    across: list[Rule]
    down: list[Rule]

    def part(self, upper: float, lower: float, x: float) -> bool:
        """Whether a horizontal rule passes `x` between the two heights."""
        return any(upper < at < lower and start <= x <= end for at, start, end in self.across)


AnyText = TypeVar("AnyText", bound=Text)


def lines_of(texts: Iterable[AnyText], tolerance: float = 0.3) -> list[list[AnyText]]:
    """Groups by baseline, to within `tolerance` of the font size. Each line runs from left to right."""
    lines: list[list[AnyText]] = []
    for text in sorted(texts, key=lambda one: one.base):
        if lines and text.base - lines[-1][0].base <= tolerance * min(text.size, lines[-1][0].size):
            lines[-1].append(text)
        else:
            lines.append([text])
    return [sorted(line, key=lambda one: one.left) for line in lines]


def stretches(spans: Iterable[tuple[float, float]], gap: float = 0) -> list[tuple[float, float]]:
    """Merges the spans that overlap, or are at most `gap` apart."""
    merged: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + gap:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def is_amount(text: str) -> bool:
    """A number, perhaps with its currency or unit."""
    return len(text) < 30 and bool(_AMOUNT.fullmatch(text))
