"""OpenUrl: the readable text of a public web page or document."""

from aivax_app.core import outbound
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.builtin.definition import Arguments, define
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed
from aivax_app.media.documents.page_text import main_text
from aivax_app.media.documents.sections import Unreadable
from aivax_app.media.isolation import IsolationFailed, run_isolated

MAX_CHARACTERS = 12_000
_SECONDS = 20
_MAX_BYTES = 5_000_000
_HTML = ("text/html", "application/xhtml+xml", "")


def tools(_: Inference) -> list[ServerTool]:
    properties = {"url": {"type": "string"}, "offset": {"type": "integer", "minimum": 0}}
    return [define("open_url", "Read the text of a web page or document.", _open, properties, ("url",))]


async def _open(arguments: Arguments) -> str:
    url = arguments["url"] if "://" in arguments["url"] else f"https://{arguments['url']}"
    if len(url) > 2048 or not url.lower().startswith(("http://", "https://")):
        raise ToolFailed("give an http or https address of at most 2,048 characters.")
    try:
        page = await outbound.fetch(url, reach=outbound.Reach.PUBLIC, seconds=_SECONDS, max_bytes=_MAX_BYTES)
    except outbound.FetchFailed as failure:
        # The cause would tell a visitor which names exist on the server's network.
        raise ToolFailed(
            f"the page could not be opened. It must be public, at most 5 MB, and answer within {_SECONDS} s.",
            str(failure),
        ) from None
    try:
        text = await run_isolated(main_text, *_to_read(page), seconds=_SECONDS)
    except IsolationFailed as failure:
        raise ToolFailed("the page could not be read.", failure.message) from None
    except Unreadable as refusal:
        raise _unread(page, refusal) from None
    return _excerpt(text, int(arguments.get("offset", 0)))


def readable(page: outbound.Fetched, offset: int = 0) -> str:
    """The tool's result for a page, parsed in the calling process. Blocks, so the server does not call it."""
    try:
        return _excerpt(main_text(*_to_read(page)), offset)
    except Unreadable as refusal:
        raise _unread(page, refusal) from None


def _unread(page: outbound.Fetched, refusal: Unreadable) -> ToolFailed:
    return ToolFailed(f"this {page.media_type[:100] or 'page'} could not be read. {refusal.message}")


def _to_read(page: outbound.Fetched) -> tuple[bytes, str | None, str, bool]:
    if not page.ok:
        raise ToolFailed(f"the page answered with status {page.status}.")
    kind = page.media_type
    if kind.startswith(("image/", "audio/", "video/", "font/")) and not kind.endswith("xml"):
        raise ToolFailed(f"only web pages, documents and text can be read, and this is {kind[:100]}.")
    return page.body, page.headers.get("content-type"), page.url, kind in _HTML


def _excerpt(text: str, offset: int) -> str:
    if not text:
        raise ToolFailed("the page has no readable text. It may need JavaScript.")
    if offset >= len(text):
        raise ToolFailed(f"the page has only {len(text)} characters.")
    end = offset + MAX_CHARACTERS
    note = f"\n\n[Cut at {end} of {len(text)} characters. For more, use offset {end}.]"
    return text[offset:end] + (note if end < len(text) else "")
