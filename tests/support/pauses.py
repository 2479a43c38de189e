"""The only fixed waits in the tests. Where there is a condition to wait for, use `eventually` or `expect`."""

import time


def simulate_delay(seconds):
    """Plays something that takes time: a slow far end, an outage, or a person between two messages."""
    time.sleep(seconds)


def outlast_timer(seconds):
    """Lets a timer run out that a test can neither see nor move, usually to show that nothing comes of it."""
    time.sleep(max(seconds, 0))
