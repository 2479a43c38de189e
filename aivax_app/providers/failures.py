"""Reads a provider's refusal: what to tell staff, and whether trying again can help."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from aivax_app.errors import ContextOverflow, ProviderFailed, ProviderOverloaded
from aivax_app.foreign_json import storable
from aivax_app.store.columns import now

# OpenAI and vLLM, llama.cpp, Anthropic, Gemini and Mistral each have their own words for it.
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|input token count|too large for model", re.IGNORECASE
)
_OVERLOADED = (429, 503, 529)
_MAX_QUOTE = 600


def from_status(status: int, body: Any, retry_after: str | None) -> ProviderFailed:
    cause = f"The provider answered with status {status}: {_quote(body)}"
    if status in (400, 413, 422) and _OVERFLOW.search(str(body)):
        failure = ContextOverflow(cause)
    else:
        kind = ProviderOverloaded if status in _OVERLOADED else ProviderFailed
        failure = kind(
            cause, retryable=status in (408, 429) or status >= 500, retry_after=_seconds(retry_after)
        )
    failure.provider_status = status
    return failure


def from_error_object(error: Any) -> ProviderFailed:
    cause = f"The provider reported an error: {_quote(error)}"
    if _OVERFLOW.search(str(error)):
        return ContextOverflow(cause)
    code = error.get("code") if isinstance(error, dict) else None
    if code in _OVERLOADED:
        return ProviderOverloaded(cause, retryable=True)
    return ProviderFailed(cause, retryable=isinstance(code, int) and code >= 500)


def _quote(body: Any) -> str:
    if isinstance(body, dict):
        body = body.get("message") or body
    return storable(" ".join(str(body or "no explanation").split())[:_MAX_QUOTE])


def _seconds(retry_after: str | None) -> float | None:
    with suppress(ValueError, TypeError):
        seconds = float(retry_after or "")
        return seconds if 0 <= seconds < 1e6 else None
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(retry_after or "") - now()).total_seconds())
    return None
