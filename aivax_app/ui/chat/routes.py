"""The loader, its settings, the demo shop, and the headers of the chat pages."""

import asyncio
import gzip
import html

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from aivax_app.chat.clients import demo_orders, origins, samples
from aivax_app.chat.clients.strings import for_page, strings_for
from aivax_app.core.errors import AivaxError, Forbidden
from aivax_app.core.settings import settings
from aivax_app.frontend import WIDGET_DIR
from aivax_app.ui import same_host
from aivax_app.ui.chat.addresses import is_preview, target_of

router = APIRouter()

_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}


@router.api_route("/widget.js", methods=["GET", "HEAD"])
def loader(request: Request) -> Response:
    source = (WIDGET_DIR / "widget.js").read_bytes()
    headers = _ANY_SITE | {"Cache-Control": "public, max-age=600", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        source, headers["Content-Encoding"] = gzip.compress(source), "gzip"
    return Response(source, media_type="text/javascript", headers=headers)


@router.get("/chat/{name}/widget.json")
@router.get("/embed/{name}/widget.json")
async def launcher_settings(request: Request) -> Response:
    headers = _ANY_SITE | {"Cache-Control": "no-store"}
    try:
        parameters = (await target_of(request.url.path.removesuffix("/widget.json"))).client.parameters
        _expect_allowed_site(request, parameters.allowed_frame_origins)
    except AivaxError as error:
        return JSONResponse({"error": error.message}, error.status, headers)
    strings = strings_for(parameters.language_code, request.headers.get("accept-language", ""))
    launcher = {
        "title": parameters.page_title or strings["title"],
        "primaryColor": parameters.primary_color,
        "theme": parameters.theme,
        "position": parameters.launcher_position,
        "greeting": parameters.launcher_greeting,
        "dismissLabel": strings["dismiss"],
        "openLabel": strings["open"],
        "closeLabel": strings["close"],
        "failedText": strings["load_failed"],
        "retryLabel": strings["retry"],
    }
    return JSONResponse(launcher, headers=headers)


def _expect_allowed_site(request: Request, allowed: list[str]) -> None:
    """Fails early. The browser would refuse the frame only after a visitor had pressed the launcher."""
    site = request.headers.get("origin")
    if not site or not allowed or origins.admits(allowed, site):
        return
    if not same_host(site, request.headers.get("host", "")):
        raise Forbidden(f"This site, {site[:300]}, is not among the chat client's allowedFrameOrigins.")


@router.get("/embed/preview/strings.json")
def preview_strings(request: Request, language: str = "") -> Response:
    """Lets the console's preview follow a language that is not saved yet."""
    return JSONResponse(for_page(strings_for(language, request.headers.get("accept-language", ""))))


@router.get("/demo")
async def demo_shop(request: Request, client: str = "") -> Response:
    client_id = client.strip() or await samples.demo_client_id()
    # The server is named in full, so that a copy of the page works on any other site.
    server = settings().public_url or f"//{request.url.netloc}"
    page = (await asyncio.to_thread(_demo_page)).replace("{{server}}", html.escape(server))
    sample = await demo_orders.open_client()
    page = page.replace("{{accounts}}", "open" if sample and sample.id == client_id else "closed")
    # The shop counts as this server's own origin, so a site that framed it would get round the allow-list.
    headers = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}
    return HTMLResponse(page.replace("{{client}}", html.escape(client_id)), headers=headers)


def _demo_page() -> str:
    page, script = ((WIDGET_DIR / name).read_text(encoding="utf-8") for name in ("demo.html", "demo.js"))
    return page.replace("{{script}}", script)


async def page_headers(path: str) -> dict[str, str]:
    headers = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}
    if ancestors := await _frame_ancestors(path):
        headers["Content-Security-Policy"] = f"frame-ancestors {' '.join(ancestors)}"
    return headers


async def _frame_ancestors(path: str) -> list[str]:
    if is_preview(path):
        return [settings().console_url or "'self'"]
    try:
        allowed = (await target_of(path)).client.parameters.allowed_frame_origins
    except AivaxError:
        # The page only says that the chat is closed, which any site may show.
        return []
    return ["'self'", *allowed] if allowed else []
