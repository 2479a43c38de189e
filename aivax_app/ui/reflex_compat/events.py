"""Reflex's registry of event handlers, and the context of the event that is being handled."""

from collections.abc import Awaitable, Callable
from typing import Any

import reflex as rx
from reflex.event import Event, EventHandler, EventSpec
from reflex_base.event.context import EventContext
from reflex_base.event.processor.base_state_processor import chain_updates
from reflex_base.registry import RegistrationContext

_ROOT = "reflex___state____state"
_FRAMEWORK_EVENTS = {
    f"{_ROOT}.hydrate",
    f"{_ROOT}.hydrate_and_load",
    f"{_ROOT}.set_is_hydrated",
    f"{_ROOT}.reflex___state____on_load_internal_state.on_load_internal",
    f"{_ROOT}.reflex___state____on_load_internal_state.set_is_hydrated",
    f"{_ROOT}.reflex___state____update_vars_internal_state.update_vars_internal",
    f"{_ROOT}.reflex___state____frontend_event_exception_state.handle_frontend_exception",
}


def is_framework_event(event: Event) -> bool:
    """Whether Reflex itself sends this event to load or reconnect a page. Both areas must allow it."""
    return event.name in _FRAMEWORK_EVENTS


def is_registered(name: str) -> bool:
    return name in RegistrationContext.get().event_handlers


def handler_of(event: Event) -> EventHandler:
    return RegistrationContext.get().event_handlers[event.name].handler


def state_of(event: Event) -> type[Any]:
    return RegistrationContext.get().event_handlers[event.name].states[0]


def page_token() -> str:
    """Identifies the browser tab that sent the current event."""
    return EventContext.get().token


def cookie_header() -> str:
    """The Cookie header of the current event's socket. Raises LookupError outside an event."""
    return EventContext.get().router_data["headers"]["cookie"]


def sender() -> Callable[[EventSpec], Awaitable[None]]:
    """Sends client-side events to the current event's tab, even after its handler has returned."""
    context = EventContext.get()
    return lambda action: context.emit_event(*Event.from_event_type(action))


async def send_changes(state: rx.State) -> None:
    """For middleware: Reflex does not send the vars that changed while an event was being refused."""
    await chain_updates(None, "guard", state._get_root_state())
