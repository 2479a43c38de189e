"""The box for a reply, a note, a label or a message, and the receipts that it waits for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec

from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState
from aivax_app.ui.reflex_compat.components import ReactComponent

_LIBRARY = "$/public/console-ui/forms/composer.jsx"
_RECEIPTS_KEPT = 30


class _Composer(ReactComponent):
    library = _LIBRARY
    owner: rx.Var[str]
    kind: rx.Var[str]
    subject: rx.Var[str]
    receipts: rx.Var[dict[str, bool]]
    words: rx.Var[dict[str, str]]
    limit: rx.Var[int]
    busy: rx.Var[bool]
    multiline: rx.Var[bool]
    primary: rx.Var[bool]
    suggestions: rx.Var[list[str]]
    on_send: rx.EventHandler[passthrough_event_spec(str, str, str)]


class _Receipts(ReactComponent):
    library = _LIBRARY
    receipts: rx.Var[dict[str, bool]]


def kept_receipts() -> rx.Component:
    """Put this on every page, so that a receipt is stored even after its box has gone."""
    return _Receipts.create(receipts=ConsoleState.receipts)


def box(
    kind: str, subject: Any, *, label: str, action: str, limit: int, hint: Any = None, **props: Any
) -> rx.Component:
    """`on_send` gets `subject`, the text and an idempotency key, maybe twice or from another page."""
    words = {
        "label": label,
        "hint": label if hint is None else hint,
        "action": action,
        "sending": t("Sending…"),
        "tooLong": t("Write up to {count:,} characters.", count=limit),
    }
    return _Composer.create(
        owner=ConsoleState.email,
        kind=kind,
        subject=subject,
        receipts=ConsoleState.receipts,
        words=words,
        limit=limit,
        **props,
    )


def is_new(state: ConsoleState, key: str) -> bool:
    return key[:100] not in state.receipts


@contextmanager
def receipt(state: ConsoleState, key: str) -> Iterator[None]:
    """Tells the page that the text was accepted. If the block raises, the text goes back into its box."""
    is_taken = False
    try:
        yield
        is_taken = True
    finally:
        state.receipts = dict([*state.receipts.items(), (key[:100], is_taken)][-_RECEIPTS_KEPT:])
