"""What keeps an editor's unsaved work: Python names for `assets/console-ui/safekeeping.jsx`."""

from collections.abc import Mapping, Sequence
from typing import Any

import reflex as rx

from aivax_app.ui.console import fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState


class _Safekeeping(rx.Component):
    library = "$/public/console-ui/safekeeping.jsx"

    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/safekeeping.css"}


class _Kept(_Safekeeping):
    tag = "Kept"
    owner: rx.Var[str]
    secrets: rx.Var[list[str]]
    words: rx.Var[dict[str, str]]


class _Conflicts(_Safekeeping):
    tag = "Conflicts"
    rows: rx.Var[list[dict[str, Any]]]
    words: rx.Var[dict[str, str]]


class Difference(_Safekeeping):
    tag = "Difference"
    pieces: rx.Var[list[list[str]]]


class Proposal(_Safekeeping):
    tag = "Proposal"
    path: rx.Var[str]
    value: rx.Var[str]


def kept(sections: Mapping[str, Sequence[fields.Item]]) -> rx.Component:
    words = {
        "restored": t("Your unsaved changes are back. Save or discard them."),
        "lacksSecret": t("Keys and other secrets are never kept in the browser: enter yours again."),
    }
    secrets = [path for items in sections.values() for path in fields.secret_paths(items)]
    return _Kept.create(owner=ConsoleState.email, secrets=secrets, words=words)


def conflicts(rows: Any) -> rx.Component:
    """`rows` is a state var, filled by `differences.of_conflict`."""
    words = {
        "title": t("Someone else changed the same settings"),
        "about": t("Choose a value for each, then save again. Theirs stays in the history either way."),
        "mine": t("Keep mine"),
        "theirs": t("Use theirs"),
    }
    return _Conflicts.create(rows=rows, words=words)
