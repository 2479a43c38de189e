"""The visitor's chat page and the widget that frames it. Exposes what `ui.Area` describes."""

import reflex as rx
from fastapi import APIRouter
from reflex.event import Event

from aivax_app.ui import is_framework_event

router = APIRouter()


def _page() -> rx.Component:
    return rx.el.main("Chat")


def add_pages(app: rx.App) -> None:
    app.add_page(_page, route="/chat/[visitor_key]", title="Chat")


def head_components() -> list[rx.Component]:
    return []


async def page_headers(path: str) -> dict[str, str] | None:
    return None


async def allows(state: rx.State, event: Event) -> bool:
    return is_framework_event(event)
