"""Fetches a provider's list of models, with their shutdown dates."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from urllib.parse import quote

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.foreign_json import storable
from aivax_app.providers import connection
from aivax_app.providers.connection import Upstream

MAX_MODELS = 2000
_MAX_BYTES = 16_000_000
_MAX_PAGES = 20
_MAX_NAME_LENGTH = 300
_SECONDS = 20


@dataclass(frozen=True)
class Listed:
    name: str
    ends: date | None = None
    aliases: tuple[str, ...] = ()


def has_list(upstream: Upstream) -> bool:
    """Azure lists the models that could be deployed, but a request names a deployment."""
    return upstream.profile.name != "Azure"


async def fetch(upstream: Upstream) -> list[Listed]:
    """Sorted by name. Raises `ProviderFailed`, also when the server has no such list."""
    found: dict[str, Listed] = {}
    path = "/models"
    for _ in range(_MAX_PAGES):
        page = await _get(upstream, path)
        rows = page.get("data") if isinstance(page, dict) else page
        if not isinstance(rows, list):
            raise ProviderFailed("The answer is not a list of models.")
        known = len(found)
        found |= {model.name: model for model in map(_listed, rows[:MAX_MODELS]) if model}
        # Anthropic sends its list in pages.
        if not (isinstance(page, dict) and page.get("has_more") and known < len(found) < MAX_MODELS):
            break
        path = f"/models?after_id={quote(storable(str(page.get('last_id'))), safe='')}"
    return sorted(found.values(), key=lambda model: model.name.casefold())[:MAX_MODELS]


async def look_up(upstream: Upstream) -> Listed | None:
    """Asks for the one model, which finds an alias that the list leaves out. Raises `ProviderFailed`."""
    return _listed(await _get(upstream, f"/models/{quote(upstream.model, safe='')}"))


def find(models: list[Listed], name: str) -> Listed | None:
    # Ollama adds ":latest" to a name with no tag.
    wanted = {_bare(name), f"{_bare(name)}:latest"}
    return next((model for model in models if wanted & {model.name, *model.aliases}), None)


async def _get(upstream: Upstream, path: str) -> Any:
    if upstream.profile.name == "Anthropic":
        # Anthropic lists models only on its native API, which needs these headers.
        own = {"anthropic-version": "2023-06-01", "x-api-key": upstream.api_key or ""}
        upstream = replace(upstream, headers=own | dict(upstream.headers))
    try:
        body = await connection.post(upstream, path, None, _MAX_BYTES, _SECONDS)
        return await asyncio.to_thread(json.loads, body)
    except (ValueError, RecursionError):
        raise ProviderFailed("The answer is not a list of models.") from None


def _listed(row: Any) -> Listed | None:
    name = row.get("id") if isinstance(row, dict) else None
    if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME_LENGTH:
        return None
    ends = None
    with suppress(ValueError):
        # `expiration_date` is OpenRouter's name for it.
        ends = date.fromisoformat(str(row.get("shutdown_date") or row.get("expiration_date"))[:10])
    aliases = row.get("aliases")
    return Listed(storable(_bare(name)), ends, tuple(map(str, aliases)) if isinstance(aliases, list) else ())


def _bare(name: str) -> str:
    """Gemini lists "models/NAME", and takes the name with or without that prefix."""
    return name.removeprefix("models/")
