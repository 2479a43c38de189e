"""Puts fields together into a form, with its button. Labels are already translated."""

from collections.abc import Mapping, Sequence
from typing import Any

import reflex as rx

from aivax_app.ui.console.components import browser
from aivax_app.ui.console.components.parts import card, stack
from aivax_app.ui.console.forms import fields, unsaved_work
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState


def field_grid(items: Sequence[fields.Item]) -> rx.Component:
    return rx.el.div(*fields.render(items), class_name="fields")


def draft(*children: Any, on_save: Any, **props: Any) -> rx.Component:
    return browser.Draft.create(
        *children, initial=ConsoleState.form, outcome=ConsoleState.outcome, on_save=on_save, **props
    )


def protected_draft(
    items: Sequence[fields.Item], *children: Any, on_restore: Any = None, **props: Any
) -> rx.Component:
    """Keeps unsaved work and shows edit conflicts. Its handler must call `collisions.merged`."""
    kept = unsaved_work.kept(items, **({} if on_restore is None else {"on_restore": on_restore}))
    warning = t("Leave without saving your changes?")
    return draft(kept, unsaved_work.conflicts(), *children, leave_warning=warning, **props)


def save_button(label: str) -> rx.Component:
    return browser.Submit.create(label=label, discard_label=t("Discard"), unsaved_label=t("Unsaved changes"))


def settings_form(
    items: Sequence[fields.Item], on_save: Any, *above: Any, below: Any = (), label: str = "", **props: Any
) -> rx.Component:
    """A `protected_draft` that edits a record on one card."""
    children = *above, field_grid(items), *below, save_button(label or t("Save"))
    return protected_draft(items, *children, on_save=on_save, **{"class_name": "card stack", **props})


def request_form(
    items: Sequence[fields.Item], label: str, on_save: Any, *above: Any, below: Any = (), result: Any = ()
) -> rx.Component:
    """A card that creates or finds something. `below` goes before its button, and `result` after it."""
    children = *above, field_grid(items), *below, browser.Submit.create(label=label), *result
    return draft(*children, on_save=on_save, class_name="card stack")


def inline_form(
    items: Sequence[fields.Item], label: str, on_save: Any, class_name: str = "inline-form", below: Any = ()
) -> rx.Component:
    submit = browser.Submit.create(label=label)
    return draft(*fields.render(items), submit, *below, on_save=on_save, class_name=class_name)


def editor(
    sections: Mapping[str, Sequence[fields.Item]],
    on_save: Any,
    aside: rx.Component | None = None,
    conflicts: Any = None,
    notice: rx.Component | None = None,
) -> rx.Component:
    """A form with one tab per section, keyed by its English title. `notice` stays in sight, by its button."""
    tabs = browser.Tabs.create(
        *(card(field_grid(items)) for items in sections.values()), labels=[t(title) for title in sections]
    )
    submit = save_button(t("Save"))
    every = [item for items in sections.values() for item in items]
    above = [unsaved_work.kept(every), unsaved_work.conflicts(conflicts)]
    return draft(
        stack(
            *above, tabs, rx.el.div(*([] if notice is None else [notice]), submit, class_name="card savebar")
        ),
        *([] if aside is None else [aside]),
        on_save=on_save,
        leave_warning=t("Leave without saving your changes?"),
        class_name="editor" if aside is None else "split",
    )
