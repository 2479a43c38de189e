"""How Reflex compiles the pages. The server does not read this file: see `aivax_app/server/site.py`."""

import reflex as rx

from aivax_app.frontend import ENCODINGS
from aivax_app.ui.reflex_compat.plugins import ConsoleOnlyRadix, SameOriginBackend, SeparateChatBundle

config = rx.Config(
    app_name="aivax_app",
    api_url="http://localhost",
    telemetry_enabled=False,
    show_built_with_reflex=False,
    frontend_compression_formats=list(ENCODINGS),
    frontend_lazy_bundled_libraries=True,
    plugins=[ConsoleOnlyRadix(), SameOriginBackend(), SeparateChatBundle()],
    disable_plugins=[rx.plugins.SitemapPlugin],
)
