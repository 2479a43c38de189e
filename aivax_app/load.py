"""Keeps a busy process useful: it streams in coarser steps, and then refuses new answers."""

from collections.abc import Iterator
from contextlib import contextmanager

from aivax_app.errors import Overloaded
from aivax_app.settings import settings

_LONGEST_PAUSE_SECONDS = 2

_answers = 0


class Place:
    """One answer's share of the process, from its admission until `release`."""

    def __init__(self, *, always: bool = False) -> None:
        global _answers
        if not always:
            expect_room()
        _answers += 1
        self._is_held = True

    def release(self, _: object = None) -> None:
        global _answers
        _answers -= self._is_held
        self._is_held = False

    @contextmanager
    def released_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.release()
            raise


def expect_room() -> None:
    if _answers >= settings().max_answers:
        if settings().metrics_token:
            from aivax_app import metrics

            metrics.overload_refusals.inc()
        raise Overloaded("The server is writing as many answers as it can. Try again in a moment.")


def pause(updates_per_second: float) -> float:
    """How long each answer waits between updates, for all of them together to keep to this rate."""
    return min(_answers / updates_per_second, _LONGEST_PAUSE_SECONDS)
