"""Joins `ChatState` to `assets/chat/bridge.js`."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import Var

from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.reflex_compat.components import ReactComponent

_Object = dict[str, Any]


class Bridge(ReactComponent):
    library = "$/public/chat/bridge.js"

    connection: Var[str]
    settings: Var[Any]
    issued: Var[Any]
    change: Var[Any]
    refusal: Var[Any]
    errors: Var[Any]
    answering: Var[bool]
    team: Var[Any]
    on_resume: rx.EventHandler[passthrough_event_spec(_Object, str)]
    on_describe: rx.EventHandler[passthrough_event_spec(_Object)]
    on_send: rx.EventHandler[passthrough_event_spec(_Object, _Object, _Object)]

    def add_imports(self) -> Any:
        return {"": "$/public/chat/chat.css"}


def bridge() -> rx.Component:
    return Bridge.create(
        connection=ChatState.connection,
        settings=ChatState.settings,
        issued=ChatState.issued,
        change=ChatState.change,
        refusal=ChatState.refusal,
        errors=ChatState.errors,
        answering=ChatState.answering,
        team=ChatState.team,
        on_resume=ChatState.resume,
        on_describe=ChatState.describe,
        on_send=ChatState.send,
    )
