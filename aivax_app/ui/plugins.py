"""Changes to what Reflex generates. They lean on its internals, so its version is pinned exactly."""

from typing import Any

from reflex.plugins import Plugin
from reflex_components_radix.plugin import RadixThemesPlugin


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
