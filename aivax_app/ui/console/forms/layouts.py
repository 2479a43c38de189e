"""Puts fields together into a form, with its button. Labels are already translated."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import reflex as rx

from aivax_app.ui.console.components import browser
from aivax_app.ui.console.components.parts import card, icon, stack
from aivax_app.ui.console.forms import fields, unsaved_work
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState


class Group(NamedTuple):
    """A section's card. Its words are in English. `counted` is the path of a list whose length it shows."""

    title: str
    glyph: str
    about: str
    counted: str = ""
    is_open: bool = False

    @property
    def anchor(self) -> str:
        """The fragment of an address that opens this card."""
        return self.title.lower().replace(" ", "-")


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
    groups: Mapping[str, Sequence[Group]] | None = None,
) -> rx.Component:
    """A form of sections, keyed by their English titles. Without `groups`, each has a tab of its own."""
    if groups:
        tabs = rx.el.div(_grouped(sections, groups), class_name="sectioned")
    else:
        cards = [card(field_grid(items)) for items in sections.values()]
        tabs = cards[0] if len(cards) == 1 else browser.Tabs.create(*cards, labels=[*map(t, sections)])
    return draft(
        stack(_kept(sections), unsaved_work.conflicts(conflicts), tabs, _save_bar()),
        *([] if aside is None else [aside]),
        on_save=on_save,
        leave_warning=t("Leave without saving your changes?"),
        class_name="editor" if aside is None else "split",
    )


def draft_editor(
    sections: Mapping[str, Sequence[fields.Item]],
    tabs: Mapping[str, Sequence[Group]],
    on_save: Any,
    *,
    conflicts: Any,
    unpublished: Any,
    notice: rx.Component,
    standing: rx.Component,
) -> rx.Component:
    """An `editor` of a record that is published apart, with several sections to a tab.

    `unpublished` lists the titles of the sections that differ from what is live. `notice` stays in sight by
    the button, and so does `standing` while there is nothing to save.
    """
    panels = _grouped(sections, tabs, unpublished)
    contested = unsaved_work.conflicts(conflicts, has_history=False)
    return draft(
        stack(_kept(sections), contested, panels, _save_bar(notice, after=[standing])),
        on_save=on_save,
        leave_warning=t("Leave without saving your changes?"),
        class_name="editor sectioned",
    )


def _grouped(
    sections: Mapping[str, Sequence[fields.Item]],
    tabs: Mapping[str, Sequence[Group]],
    unpublished: Any = None,
) -> rx.Component:
    def folding(group: Group) -> rx.Component:
        return browser.Group.create(
            rx.el.span(icon(group.glyph), class_name="glyph"),
            field_grid(sections[group.title]),
            title=t(group.title),
            anchor=group.anchor,
            about=t(group.about),
            counted=group.counted,
            mark="" if unpublished is None else rx.cond(unpublished.contains(group.title), t("Draft"), ""),
            starts_open=group.is_open,
        )

    return browser.Tabs.create(
        *(stack(*map(folding, groups)) for groups in tabs.values()), labels=[t(title) for title in tabs]
    )


def _kept(sections: Mapping[str, Sequence[fields.Item]]) -> rx.Component:
    return unsaved_work.kept([item for items in sections.values() for item in items])


def _save_bar(*above: rx.Component, after: Sequence[rx.Component] = ()) -> rx.Component:
    return browser.SaveBar.create(*above, rx.el.div(save_button(t("Save")), *after, class_name="controls"))
