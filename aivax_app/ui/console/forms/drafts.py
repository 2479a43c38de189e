"""Converts between a record in the API's JSON and its draft: the values as a form's inputs show them."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import reflex as rx

from aivax_app.core.errors import InvalidInput
from aivax_app.ui.console.language import t

if TYPE_CHECKING:
    from aivax_app.ui.console.forms.fields import Item, Text

Document = dict[str, Any]


def settings_in(items: "Sequence[Item]") -> "Iterator[Text]":
    for item in items:
        if not isinstance(item, rx.Component):
            yield from item.settings()


def _expect(kind: type, typed: Any) -> Any:
    if not isinstance(typed, kind):
        raise InvalidInput(t("The form could not be read. Reload the page."))
    return typed


def _slot(document: Document, path: str) -> tuple[Document, str]:
    *parents, key = path.split(".")
    for parent in parents:
        document[parent] = document.get(parent) or {}
        document = _expect(dict, document[parent])
    return document, key


def value_at(document: Document, path: str) -> Any:
    parent, key = _slot(document, path)
    return parent.get(key)


def put(document: Document, path: str, value: Any) -> None:
    parent, key = _slot(document, path)
    parent[key] = value


def to_draft(items: "Sequence[Item]", stored: Document) -> Document:
    """`stored` as the inputs show it. Settings that have no field are copied unchanged."""
    draft = deepcopy(stored)
    for setting in settings_in(items):
        parent, key = _slot(draft, setting.path)
        parent[key] = setting.show(parent.get(key))
    return draft


def from_draft(items: "Sequence[Item]", draft: Document, prefix: str = "") -> Document:
    document = deepcopy(_expect(dict, draft))
    problems: list[dict[str, str]] = []
    for setting in settings_in(items):
        parent, key = _slot(document, setting.path)
        blank = setting.show(None)
        typed = _expect(type(blank), parent.get(key) or blank)
        try:
            parent[key] = setting.read(typed)
        except ValueError as error:
            problems.append({"field": prefix + setting.path, "message": str(error)})
        except InvalidInput as error:
            if not error.details:
                raise
            problems += [{**item, "field": prefix + item["field"]} for item in error.details]
    if problems:
        raise InvalidInput(problems[0]["message"], details=problems)
    return document


def changes(items: "Sequence[Item]", draft: Document, base: Document) -> Document:
    """The edit that turns `base` into `draft`, in the API's merge format (one level deep).

    Sending only this leaves alone what a colleague changed in other settings meanwhile.
    """
    edit: Document = {}
    for key, value in from_draft(items, draft).items():
        before, after = base.get(key), draft.get(key)
        if before == after:
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            value = {name: value[name] for name in after if after[name] != before.get(name)}
        edit[key] = value
    return edit
