"""WebSearch: through the operator's SearXNG, or Brave Search."""

import html
from functools import partial
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from aivax_app.core import outbound
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.builtin.definition import Arguments, define, string
from aivax_app.gateway.tools.builtin_settings import BuiltinOptions
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed

_BRAVE = "https://api.search.brave.com"
_BRAVE_PATH = "/res/v1/web/search"
_MAX_WORDS = 50
_SECONDS = 20
_MAX_BYTES = 2_000_000
_FAILED = "the search could not be run."
_LIMITED = (
    "SearXNG answered 429. Its limiter allows an address four JSON searches an hour: "
    "add this server's address to botdetection.ip_lists.pass_ip in its limiter.toml."
)


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    snippet: str | None = Field(None, validation_alias=AliasChoices("content", "description"))


class _SearxngAnswer(BaseModel):
    results: list[_Result]


class _BraveAnswer(BaseModel):
    type: str
    # Brave leaves `web` out when it found nothing.
    results: list[_Result] = Field([], validation_alias=AliasPath("web", "results"))


def tools(inference: Inference) -> list[ServerTool]:
    search = partial(_search, inference.parameters.builtin_functions_options)
    return [define("web_search", "Search the web.", search, {"query": string(400)}, ("query",))]


async def _search(options: BuiltinOptions, arguments: Arguments) -> list[dict[str, str]] | str:
    # To SearXNG, a word that starts with ! is a command, which can redirect the request to another site.
    words = [bare for word in arguments["query"].split() if (bare := word.lstrip("!"))]
    if not 1 <= len(words) <= _MAX_WORDS:
        raise ToolFailed(f"give a query of 1 to {_MAX_WORDS} words.")
    ask = _brave if options.web_search_provider == "brave" else _searxng
    try:
        results = await ask(options, " ".join(words))
    except outbound.FetchFailed as failure:
        raise ToolFailed(_FAILED, str(failure)) from None
    except ValidationError:
        cause = f"The answer is not that of {options.web_search_provider}. Check webSearchUrl."
        raise ToolFailed(_FAILED, cause) from None
    found = [
        {"title": _plain(result.title, 200), "url": result.url[:2048], "snippet": _plain(result.snippet, 500)}
        for result in results
        if result.url
    ]
    return found[: options.web_search_max_results] or "No results."


async def _searxng(options: BuiltinOptions, query: str) -> list[_Result]:
    # Its limiter refuses a request without this header. The wildcard leaves the search's language open.
    headers = {"Accept-Language": "*"}
    answer = await _get(options.web_search_url or "", "/search", {"q": query, "format": "json"}, headers)
    if answer.status == 429:
        raise ToolFailed(_FAILED, _LIMITED)
    if answer.status == 403:
        raise ToolFailed(_FAILED, "SearXNG answered 403. Add json to search.formats in its settings.yml.")
    return _SearxngAnswer.model_validate_json(answer.expect_ok().body).results


async def _brave(options: BuiltinOptions, query: str) -> list[_Result]:
    answer = await _get(
        options.web_search_url or _BRAVE,
        _BRAVE_PATH,
        {"q": query, "count": options.web_search_max_results, "text_decorations": "false"},
        {"Accept": "application/json", "X-Subscription-Token": options.web_search_api_key or ""},
    )
    return _BraveAnswer.model_validate_json(answer.expect_ok().body).results


async def _get(address: str, path: str, params: dict[str, Any], headers: dict[str, str]) -> outbound.Fetched:
    """`address` may have been copied with the path, or with a whole search."""
    return await outbound.fetch(
        address.partition("?")[0].rstrip("/").removesuffix(path) + path,
        reach=outbound.Reach.PRIVATE,
        seconds=_SECONDS,
        max_bytes=_MAX_BYTES,
        headers=headers,
        params=params,
    )


def _plain(text: str | None, length: int) -> str:
    return html.unescape((text or "")[:length])
