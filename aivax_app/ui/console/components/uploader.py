"""The control that sends files to a route of `file_routes`."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec

from aivax_app.api.bodies import MEGABYTE
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import t
from aivax_app.ui.reflex_compat.components import ReactComponent


class _DropZone(ReactComponent):
    library = "$/public/console-ui/upload.jsx"
    action: rx.Var[str]
    accept: rx.Var[str]
    max_bytes: rx.Var[int]
    words: rx.Var[dict[str, str]]
    on_done: rx.EventHandler[no_args_event_spec]


def drop_zone(
    label: str, hint: str, *, action: Any, accept: str, max_bytes: int, on_done: Any
) -> rx.Component:
    """`on_done` fires after each file that the server accepted."""
    words = {
        "label": label,
        "hint": hint,
        "tooLarge": t("The file is larger than the limit of {size:g} MB.", size=max_bytes / MEGABYTE),
        "unreachable": t("The file could not be sent. Try again."),
    }
    return _DropZone.create(
        parts.icon("upload"), action=action, accept=accept, max_bytes=max_bytes, words=words, on_done=on_done
    )
