"""Classifies a provider's error: what to tell staff, and whether a retry can help."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from aivax_app.core.errors import ContextOverflow, FailureKind, ProviderFailed, ProviderOverloaded
from aivax_app.core.foreign_json import storable
from aivax_app.store.columns import now

# How OpenAI, vLLM, llama.cpp, Anthropic, Gemini and Mistral word a context overflow.
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|input token count|too large for model", re.IGNORECASE
)
# OpenAI (429) and Groq (413): one request is above the account's tokens per minute, so waiting cannot help.
_ABOVE_RATE = re.compile(r"request too large for", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credits)|credit balance is too low", re.IGNORECASE)
# Groq and Gemini: the model garbled a tool call, and seldom does so twice.
GARBLED_CALL = re.compile("tool_use_failed|MALFORMED_FUNCTION_CALL")
# Gemini and Anthropic answer 400 to a wrong key.
_BAD_KEY = re.compile(r"api[_ -]?key.{0,12}(not valid|invalid)|(invalid|valid) (\w+ )?api key", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"(model|deployment)_?not_?found|model_decommissioned|invalid[_ ]model|unknown model|not a valid model"
    r"|model\b.{0,120}(not (found|exist)|decommissioned|been (deprecated|shut down))|'model: ",
    re.IGNORECASE,
)
# Gemini gives the delay of a 429 in the body.
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_OVERLOADED = (429, 503, 529)
_MAX_QUOTE = 600


def from_status(status: int, body: Any, retry_after: str | None) -> ProviderFailed:
    error = _error_in(body)
    failure = _classified(f"The provider answered with status {status}: {_quote(error)}", status, error)
    delay = _RETRY_DELAY.search(str(error))
    failure.retry_after = _seconds(retry_after or (delay and delay[1]))
    failure.provider_status = status
    return failure


def from_error_object(error: Any) -> ProviderFailed:
    """For an error sent inside a stream whose HTTP status was a success."""
    code = error.get("code") or error.get("type") if isinstance(error, dict) else None
    named = {"rate_limit_exceeded": 429, "overloaded_error": 529, "server_error": 500}
    status = code if isinstance(code, int) else named.get(str(code), 400)
    # llama.cpp gives an overflow in mid-stream the code 500.
    if _OVERFLOW.search(str(error)):
        status = 400
    return _classified(f"The provider reported an error: {_quote(error)}", status, error)


def _classified(cause: str, status: int, error: Any) -> ProviderFailed:
    words = str(error)
    if _ABOVE_RATE.search(words):
        return ContextOverflow(cause, needs_fallback=True)
    if status in (400, 413, 422) and _OVERFLOW.search(words):
        return ContextOverflow(cause)
    if status == 402 or _NO_CREDIT.search(words):
        return ProviderFailed(cause, kind="quota", needs_fallback=True)
    if status in _OVERLOADED:
        return ProviderOverloaded(cause, retryable=True, kind="rate")
    if status == 408 or status >= 500 or GARBLED_CALL.search(words):
        return ProviderFailed(cause, retryable=True)
    failure = ProviderFailed(cause, kind=_kind(status, words))
    if isinstance(error, dict) and isinstance(error.get("param"), str):
        failure.param = error["param"]
    return failure


def _kind(status: int, words: str) -> FailureKind:
    if status in (401, 403) or _BAD_KEY.search(words):
        return "key"
    return "model" if _NO_MODEL.search(words) else "other"


def _error_in(body: Any) -> Any:
    # Gemini may wrap its error in an array.
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    return body.get("error", body) if isinstance(body, dict) else body


def _quote(error: Any) -> str:
    if isinstance(error, dict):
        # OpenRouter says only "Provider returned error", and keeps the cause here.
        metadata = error.get("metadata")
        raw = metadata.get("raw") if isinstance(metadata, dict) else None
        error = f"{error.get('message')}: {raw}" if raw else error.get("message") or error
    return storable(" ".join(str(error or "no explanation").split())[:_MAX_QUOTE])


def _seconds(retry_after: str | None) -> float | None:
    with suppress(ValueError, TypeError):
        seconds = float(retry_after or "")
        return seconds if 0 <= seconds < 1e6 else None
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(retry_after or "") - now()).total_seconds())
    return None
