"""The Reflex pages, in two areas: `chat` for visitors and `console` for staff."""

from typing import TYPE_CHECKING, Protocol

from aivax_app.core.settings import settings

if TYPE_CHECKING:
    import reflex as rx
    from fastapi import APIRouter
    from reflex.event import Event


class Area(Protocol):
    """What the packages `ui.chat` and `ui.console` each expose."""

    router: "APIRouter"
    """Plain HTTP routes, served beside the API. They win over a page with the same path and method."""

    def add_pages(self, app: "rx.App") -> None: ...

    def head_components(self) -> "list[rx.Component]":
        """Elements for the head of every page, including the other area's."""
        ...

    async def page_headers(self, path: str) -> dict[str, str] | None:
        """Extra response headers for one of the area's pages."""
        ...

    async def allows(self, state: "rx.State", event: "Event") -> bool:
        """Whether to run an event of the area's own States, or one of Reflex's page-load events."""
        ...


def same_host(origin: str, host: str) -> bool:
    """Whether a Host header names the server at `origin`."""
    scheme, _, authority = origin.lower().partition("://")
    default_port = ":443" if scheme == "https" else ":80"
    return bool(host) and authority.removesuffix(default_port) == host.lower().removesuffix(default_port)


def is_console_host(host: str) -> bool:
    """Whether the console may be used under this Host header: anywhere, unless it has its own host."""
    console_url = settings().console_url
    return console_url is None or same_host(console_url, host)


def is_chat_host(host: str) -> bool:
    """Whether chat pages, which may run an admin's scripts, may be served under this Host header."""
    return settings().console_url is None or not is_console_host(host)
