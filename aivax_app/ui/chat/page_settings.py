"""A client's look and the interface's words, as the chat page is given them.

They arrive compressed in the page's HTML, so that it can be drawn before its socket has opened. The page
names their digest when it connects, and the socket carries them, uncompressed, only if they have changed.
"""

import hashlib
import json
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse
from starlette.types import Scope

from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings, for_page, strings_for
from aivax_app.core.errors import AivaxError
from aivax_app.frontend import CHAT_SHELL, PAGES_DIR
from aivax_app.ui.chat.addresses import target_of
from aivax_app.ui.chat.bubbles import look_of


def of(parameters: ClientParameters | None, strings: Strings) -> dict[str, Any]:
    """A closed chat and the console's preview have no `parameters`."""
    settings = {"look": look_of(parameters) if parameters else {}, "strings": for_page(strings)}
    return settings | {"digest": hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:16]}


async def in_page(scope: Scope) -> HTMLResponse:
    """The chat's HTML, with the settings of the client that its path names."""
    shell = (PAGES_DIR / "client" / CHAT_SHELL).read_text(encoding="utf-8")
    try:
        parameters = (await target_of(scope["path"])).client.parameters
    except AivaxError:
        return HTMLResponse(shell)
    strings = strings_for(parameters.language_code, Headers(scope=scope).get("accept-language", ""))
    # With no "<" in it, an operator's text cannot end the element.
    written = json.dumps(of(parameters, strings), ensure_ascii=False).replace("<", r"\u003c")
    element = f'<script type="application/json" id="aivax-settings">{written}</script>'
    return HTMLResponse(shell.replace("</head>", f"{element}</head>", 1))
