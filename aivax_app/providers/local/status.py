"""How far a built-in model is from being able to answer."""

from dataclasses import dataclass
from typing import Literal

Phase = Literal["idle", "downloading", "converting", "loading", "ready", "asleep", "failed"]


@dataclass(frozen=True)
class ModelStatus:
    """`error` is for staff only: it may name paths on the server."""

    phase: Phase
    name: str
    done_bytes: int = 0
    total_bytes: int = 0
    error: str | None = None

    @property
    def percent(self) -> int | None:
        """Progress of the current phase, or None when it has no known length."""
        if not self.total_bytes:
            return None
        return min(100, self.done_bytes * 100 // self.total_bytes)

    def describe(self) -> str:
        match self.phase:
            case "idle":
                return f"{self.name} starts on first use."
            case "downloading" | "converting" if self.percent is None:
                return f"{self.phase.capitalize()} {self.name}…"
            case "downloading":
                return f"Downloading {self.name}: {self.percent}% of {format_size(self.total_bytes)}"
            case "converting":
                return f"Converting {self.name}: {self.percent}%"
            case "loading":
                return f"Loading {self.name}…"
            case "ready":
                return f"{self.name} is ready."
            case "asleep":
                return f"{self.name} is asleep to save memory, and wakes when it is needed."
            case "failed":
                return f"{self.name} is not running. {self.error}"


def format_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
