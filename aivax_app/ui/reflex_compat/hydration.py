"""Keeps Reflex from echoing a socket's request headers to its page: over 1 kB that no page reads."""

import reflex as rx
from reflex.state import StateUpdate

_ROOT = "reflex___state____state"
_HEADERS = "rx_router_headers_rx_state_"


def leave_out_headers(app: rx.App) -> None:
    assert app.event_namespace
    emit = app.event_namespace.emit_update

    async def emit_update(update: StateUpdate, token: str) -> None:
        if isinstance(root := update.delta.get(_ROOT), dict):
            root.pop(_HEADERS, None)
        await emit(update, token)

    app.event_namespace.emit_update = emit_update
