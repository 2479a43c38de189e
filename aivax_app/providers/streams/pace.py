"""When a provider's stream is next read, and when its silence fails the call.

Waking up for a chunk costs several times as much as parsing it, so chunks are left to pile up between reads.
The first output is always read as it arrives.
"""

import asyncio
import time

from aivax_app.core import load

# The silence timeout is this fraction longer than asked, so that it need not be reset for each token.
_TIMER_SLACK = 0.05

_FOLLOWED_READS_PER_SECOND = 1000
# A pause shorter than the gap between two chunks saves nothing.
_SHORTEST_FOLLOWED_PAUSE_SECONDS = 0.02
_LONGEST_FOLLOWED_PAUSE_SECONDS = 0.2

_UNFOLLOWED_READS_PER_SECOND = 500
_UNFOLLOWED_SHARE_OF_AGE = 0.05
_LONGEST_UNFOLLOWED_PAUSE_SECONDS = 0.25


class Pace:
    def __init__(self, silence: float | None, *, is_followed: bool) -> None:
        self.silence = silence
        self.timer = asyncio.timeout(silence)
        self._is_followed = is_followed
        self._started = time.monotonic()
        self._moved_at = 0.0

    def hear_output(self) -> float:
        """Puts off the timeout, and returns the seconds to wait before the next read."""
        moment = time.monotonic()
        pause = _followed_pause() if self._is_followed else _unfollowed_pause(moment - self._started)
        if not self.silence:
            return pause
        slack = self.silence * _TIMER_SLACK
        if moment - self._moved_at > slack and not self.timer.expired():
            self._moved_at = moment
            self.timer.reschedule(asyncio.get_running_loop().time() + self.silence + slack)
        return min(pause, slack)


def _followed_pause() -> float:
    pause = load.pause(_FOLLOWED_READS_PER_SECOND)
    return min(pause, _LONGEST_FOLLOWED_PAUSE_SECONDS) if pause >= _SHORTEST_FOLLOWED_PAUSE_SECONDS else 0


def _unfollowed_pause(age: float) -> float:
    """The end of the answer is seen up to one pause late, so on an idle server that is a small share."""
    pause = max(age * _UNFOLLOWED_SHARE_OF_AGE, load.pause(_UNFOLLOWED_READS_PER_SECOND))
    return min(pause, _LONGEST_UNFOLLOWED_PAUSE_SECONDS)
