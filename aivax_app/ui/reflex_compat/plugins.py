"""Changes to what Reflex generates. They rely on its internals, so its version is pinned exactly."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from reflex.plugins import Plugin
from reflex_components_radix.plugin import RadixThemesPlugin

from aivax_app.frontend import CHAT_SHELL


class ConsoleOnlyRadix(RadixThemesPlugin):
    """Keeps Radix out of the shared bundle, where it would double the chat page's weight.

    A page that wants it wraps itself in `rx.theme` and imports `@radix-ui/themes/styles.css`.
    """

    def get_stylesheet_paths(self, **context: Any) -> tuple[str, ...]:
        return ()

    def get_frontend_dependencies(self, **context: Any) -> tuple[str, ...]:
        return ()

    def compile_page(self, page_ctx: Any, /, **kwargs: Any) -> None:
        return None

    def get_theme(self) -> None:
        return None


class SameOriginBackend(Plugin):
    """Makes a page open its socket on the port it came from, so that one build serves any address."""

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"]("utils/state.js", _follow_page_port)


def _follow_page_port(source: str) -> str:
    stock = "  return endpoint;\n"
    patched = "  if (typeof window !== 'undefined') endpoint.port = window.location.port;\n" + stock
    if patched in source:
        return source
    if source.count(stock) != 1:
        raise RuntimeError("Reflex's getBackendURL has changed; update SameOriginBackend.")
    return source.replace(stock, patched)


class SeparateChatBundle(Plugin):
    """Bundles the chat page a second time, alone, as `frontend/chat/` describes, and writes its HTML."""

    def get_frontend_dependencies(self, **context: Any) -> tuple[str, ...]:
        return ("preact@11.3.0",)

    def post_build(self, **context: Any) -> None:
        client: Path = context["static_dir"]
        vite = ["node", "node_modules/vite/bin/vite.js", "build", "--config", "chat/vite.config.js"]
        subprocess.run(vite, cwd=client.parent.parent, check=True)
        manifest = client / "chat-manifest.json"
        shell = _chat_shell((client / "index.html").read_text("utf-8"), json.loads(manifest.read_bytes()))
        (client / CHAT_SHELL).write_text(shell, "utf-8")
        manifest.unlink()


def _chat_shell(stock: str, manifest: dict[str, Any]) -> str:
    """Reflex's own head, which holds the app's head components, with the chat's files for the console's."""
    head, found, _ = stock.partition("</head>")
    head, links = re.subn(r'<link [^>]*href="/assets/[^>]*>', "", head)
    if not (found and links):
        raise RuntimeError("Reflex's index.html has changed; update SeparateChatBundle.")
    entry = manifest["chat/entry.js"]
    chunks = [entry, *(manifest[name] for name in entry.get("imports", ()))]
    tags = [
        f'<script type="module" src="/{entry["file"]}"></script>',
        *(f'<link rel="modulepreload" href="/{chunk["file"]}">' for chunk in chunks[1:]),
        *(f'<link rel="stylesheet" href="/{sheet}">' for chunk in chunks for sheet in chunk.get("css", ())),
    ]
    return f'{head}{"".join(tags)}</head><body><div id="root"></div></body></html>'
