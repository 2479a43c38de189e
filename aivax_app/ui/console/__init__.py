"""The staff console. Exposes what `ui.Area` describes."""

import reflex as rx
from fastapi import APIRouter
from reflex.event import Event

from aivax_app.ui import is_framework_event

router = APIRouter()


def _page() -> rx.Component:
    return rx.theme(rx.heading("Console"))


def add_pages(app: rx.App) -> None:
    app.add_page(_page, route="/console", title="Console")


def head_components() -> list[rx.Component]:
    return []


async def page_headers(path: str) -> dict[str, str] | None:
    return None


async def allows(state: rx.State, event: Event) -> bool:
    return is_framework_event(event)
