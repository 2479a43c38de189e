"""Validates socket messages and drops malformed ones, since Reflex trusts their shape."""

import inspect
import json
import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

import reflex as rx
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from reflex.event import Event
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aivax_app.core import foreign_json
from aivax_app.ui.reflex_compat import events

# Engine.IO's close and pong; Socket.IO's connect and disconnect; then the events that Reflex listens to.
_FRAME = re.compile(r'[13]\Z|4[01]/_event(,?\Z|,\{)|42/_event,\[(\s*"(event|client_error)"\s*,|"ping"\]\Z)')
_Address = Annotated[str, Field(max_length=16_000)]


class _Route(BaseModel):
    pathname: _Address = ""
    asPath: _Address = ""  # noqa: N815
    query: dict[str, str | list[str]] = {}


class _Envelope(BaseModel):
    name: str
    payload: dict[str, Any] = {}
    router_data: _Route = _Route()


def install(app: rx.App) -> None:
    assert app.sio
    assert app.event_namespace
    packets: Any = app.sio.packet_class
    packets.json = SimpleNamespace(dumps=packets.json.dumps, loads=_loads)
    accept, report = app.event_namespace.on_event, app.event_namespace.on_client_error

    async def on_event(sid: str, data: Any = None, *_: Any) -> None:
        if _is_event(data):
            await accept(sid, data)

    async def on_client_error(sid: str, data: Any = None, *_: Any) -> None:
        await report(sid, data)

    app.event_namespace.on_event = on_event
    app.event_namespace.on_client_error = on_client_error


def without_stray_frames(sockets: ASGIApp) -> ASGIApp:
    """Drops unknown WebSocket frames, for each of which the socket libraries would log a traceback."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_known() -> Message:
            while True:
                message = await receive()
                if message["type"] != "websocket.receive" or _FRAME.match(message.get("text") or ""):
                    return message

        await sockets(scope, receive_known, send)

    return serve


def _loads(text: str) -> Any:
    """Leaves the nesting limit to the handlers, which can name the page tool that exceeds it."""
    try:
        return json.loads(foreign_json.repaired(text.encode()), parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return ["unreadable"]


def _is_event(data: Any) -> bool:
    try:
        return events.is_registered(_Envelope.model_validate(data).name)
    except ValidationError:
        return False


def names_its_arguments(event: Event) -> bool:
    try:
        _signature(events.handler_of(event).fn).bind(None, **event.payload)
    except TypeError:
        return False
    return True


def has_declared_types(event: Event) -> bool:
    if not names_its_arguments(event):
        return False
    types = _types(events.handler_of(event).fn)
    try:
        foreign_json.check_depth(event.payload)
        for name, value in event.payload.items():
            types[name].validate_python(value)
    except ValueError:
        return False
    return True


_signature = cache(inspect.signature)


@cache
def _types(function: Callable[..., Any]) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(function)
    return {name: TypeAdapter(hints.get(name, Any)) for name in list(_signature(function).parameters)[1:]}
