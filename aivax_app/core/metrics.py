"""Every Prometheus metric. Imported only when AIVAX_METRICS_TOKEN is set.

A label's value is ours or staff's, never a caller's text.
"""

import asyncio
import time
from functools import cache

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

_QUICK = (0.005, 0.025, 0.1, 0.25, 1, 2.5)
_SLOW = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
_TICK_SECONDS = 0.25

prometheus_client.disable_created_metrics()

_requests = Counter("aivax_http_requests", "Finished requests", ["method", "route", "status"])
_request_seconds = Histogram(
    "aivax_http_request_seconds", "Time to a reply's last byte", ["route"], buckets=(*_QUICK, 10, 60)
)
_loop_lag = Histogram("aivax_event_loop_lag_seconds", "How late a timer fires", buckets=_QUICK)
sockets = Gauge("aivax_sockets_open", "Connected chat and console pages")

answers_running = Gauge("aivax_answers_running", "Answers under way")
answers_limit = Gauge("aivax_answers_limit", "AIVAX_MAX_ANSWERS")
overload_refusals = Counter("aivax_overload_refusals", "Answers refused at AIVAX_MAX_ANSWERS")
answers = Counter("aivax_answers", "Finished answers", ["gateway", "outcome"])
answer_seconds = Histogram("aivax_answer_seconds", "Time of a whole answer", ["gateway"], buckets=_SLOW)
first_token_seconds = Histogram(
    "aivax_first_token_seconds", "Time to an answer's first text or reasoning", ["gateway"], buckets=_SLOW
)
model_calls = Counter("aivax_model_calls", "Calls to a model, with retries", ["gateway", "outcome"])
tool_calls = Counter("aivax_tool_calls", "Tools that the server ran", ["gateway", "outcome"])
tokens = Counter("aivax_tokens", "Tokens of finished calls", ["gateway", "kind"])

# Set at each scrape.
dependency_up = Gauge("aivax_dependency_up", "1 if it answers", ["name"])
free_bytes = Gauge("aivax_data_folder_free_bytes", "Room on the data folder's disk")
waiting = Gauge("aivax_waiting", "Work that waits, in the whole installation", ["queue"])
oldest_seconds = Gauge("aivax_waiting_oldest_seconds", "Age of the oldest work that waits", ["queue"])


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    requests, duration = _series(method, route, status)
    requests.inc()
    duration.observe(seconds)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _request_seconds.labels(route)


async def watch_event_loop() -> None:
    while True:
        due = time.monotonic() + _TICK_SECONDS
        await asyncio.sleep(_TICK_SECONDS)
        _loop_lag.observe(max(0, time.monotonic() - due))


def exposition() -> tuple[bytes, str]:
    """The text for a scraper, and its media type."""
    return prometheus_client.generate_latest(), prometheus_client.CONTENT_TYPE_PLAIN_0_0_4
