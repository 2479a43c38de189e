"""The button in the navigation that opens the quick jump."""

from typing import Any

import reflex as rx

from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import t
from aivax_app.ui.reflex_compat.components import ReactComponent

MAX_TYPED_LENGTH = 200

_ICONS = {
    "search": "search",
    "page": "arrow-right",
    "section": "corner-down-right",
    "record": "hash",
    "gateway": "cpu",
    "client": "app-window",
    "collection": "book-open",
    "suite": "list-checks",
    "skill": "sparkles",
}


class _Jump(ReactComponent):
    library = "$/public/console-ui/shell/jump.jsx"
    source: rx.Var[str]
    conversations: rx.Var[str]
    limit: rx.Var[int]
    words: rx.Var[dict[str, Any]]
    icons: rx.Var[dict[str, Any]]


def jump_button() -> rx.Component:
    return _Jump.create(
        source=paths.JUMP,
        conversations=paths.CONVERSATIONS,
        limit=MAX_TYPED_LENGTH,
        icons={name: parts.icon(glyph) for name, glyph in _ICONS.items()},
        words={
            "jump": t("Jump to…"),
            "hint": t("A page, a setting, a name or an id"),
            "results": t("Results"),
            "count": t("Results: {count}", count="#"),
            "more": t("Keep typing to narrow the list."),
            "nothing": t("No page, setting or name matches."),
            "noSuchId": t("Nothing that you may open has this id."),
            "full": t("Only the first {count} characters count.", count=MAX_TYPED_LENGTH),
            "searchFor": t("Search the conversations for"),
            "loading": t("Loading"),
            "unreachable": t("The server cannot be reached. Try again."),
            "retry": t("Try again"),
            "close": t("Close"),
            "move": t("move"),
            "open": t("open"),
        },
    )
