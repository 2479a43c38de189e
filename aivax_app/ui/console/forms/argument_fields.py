"""The field for a tool's arguments. Binds `assets/console-ui/tools/arguments.jsx`."""

from typing import Any

import reflex as rx

from aivax_app.ui.console.forms import fields
from aivax_app.ui.console.language import t
from aivax_app.ui.reflex_compat.components import ReactComponent


class ToolField(ReactComponent):
    path: rx.Var[str]
    label: rx.Var[str]
    hint: rx.Var[str]
    words: rx.Var[dict[str, str]]

    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/tools/tools.css"}


class _Arguments(ToolField):
    library = "$/public/console-ui/tools/arguments.jsx"


class Arguments(fields.Json):
    """A JSON Schema, edited as rows or as text. The browser writes each edit of the rows into the text."""

    def show(self, stored: Any) -> Any:
        return {"json": super().show(stored), "rows": None}

    def read(self, typed: Any) -> Any:
        match typed:
            case {"json": str(text), "rows": None | list() as rows}:
                _check_names(rows or [])
                return super().read(text)
        raise ValueError(t("The form could not be read. Reload the page."))

    def render(self, **props: Any) -> rx.Component:
        return _Arguments.create(path=self.path, label=t(self.label), hint=t(self.hint), words=words())


def _check_names(rows: list[Any]) -> None:
    """The text lacks a row that has no name, or the name of another."""
    filled = [row for row in rows if isinstance(row, dict) and (row.get("name") or row.get("description"))]
    names = {str(row.get("name")).strip() for row in filled} - {""}
    if len(names) < len(filled):
        raise ValueError(t("Give each row a name of its own."))


def words() -> dict[str, str]:
    return {
        "argument": t("Argument"),
        "name": t("Argument name"),
        "type": t("Type"),
        "description": t("What to put in it"),
        "required": t("Required"),
        "string": t("Text"),
        "integer": t("Whole number"),
        "number": t("Number"),
        "boolean": t("Yes or no"),
        "list": t("List of texts"),
        "other": t("As in the schema"),
        "rules": t("Also kept, from the JSON Schema:"),
        "add": t("Add an argument"),
        "remove": t("Remove argument"),
        "schema": t("JSON Schema"),
        "asJson": t("Edit as JSON Schema"),
        "asRows": t("Edit as rows"),
        "jsonOnly": t("Rows cannot show this schema, so it is edited as text."),
    }
