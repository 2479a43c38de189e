"""How long to wait after a failure."""

from dataclasses import dataclass

# Keeps the power below from overflowing.
_MOST_STEPS = 40


@dataclass(frozen=True)
class Backoff:
    """`Backoff(longest=60)` waits 1, 2, 4, ... 60, 60 seconds."""

    longest: float
    first: float = 1
    factor: float = 2

    def seconds(self, failures: int, asked: float | None = None) -> float:
        """The delay after `failures` failures in a row. `asked`, a Retry-After header, overrides it."""
        return asked or min(self.first * self.factor ** min(max(failures - 1, 0), _MOST_STEPS), self.longest)
