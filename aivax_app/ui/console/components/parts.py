"""The pieces that pages are made of. Arguments are already translated."""

from typing import Any

import reflex as rx

from aivax_app.ui.console.components import browser
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import Presses

_TONE_ICONS = {"": "info", "good": "circle-check", "warn": "triangle-alert", "bad": "circle-alert"}


def icon(name: str) -> rx.Component:
    return rx.icon(name, size=16, aria_hidden="true")


def link(*children: Any, to: Any, **props: Any) -> rx.Component:
    return rx.el.a(*children, href=to, **props)


def muted(*children: Any) -> rx.Component:
    return rx.el.p(*children, class_name="muted")


def stack(*children: Any) -> rx.Component:
    return rx.el.div(*children, class_name="stack")


def card(*children: Any) -> rx.Component:
    return rx.el.section(*children, class_name="card stack")


def actions(*children: Any) -> rx.Component:
    return rx.el.div(*children, class_name="actions")


def badge(text: Any, tone: Any = "") -> rx.Component:
    return rx.el.span(text, class_name=f"badge {tone}")


def callout(*children: Any, tone: Any = "") -> rx.Component:
    if isinstance(tone, rx.Var):
        toned = ((one, callout(*children, tone=one)) for one in _TONE_ICONS if one)
        return rx.fragment(rx.match(tone, *toned, callout(*children)))
    return rx.el.div(
        icon(_TONE_ICONS[tone]), rx.el.div(*children), class_name=f"callout {tone}", role="status"
    )


def heading(
    title: Any, *buttons: Any, about: Any = None, back: tuple[str, str] | None = None, status: Any = None
) -> rx.Component:
    above = [browser.BackLink.create(icon("chevron-left"), back[0], to=back[1])] if back else []
    below = [] if about is None else [muted(about)]
    named = rx.el.h1(title) if status is None else rx.el.div(rx.el.h1(title), status, class_name="titled")
    return rx.el.header(rx.el.div(*above, named, *below), actions(*buttons), class_name="heading")


def button(label: Any, on_click: Any, look: str = "", *, leaves: bool = False) -> rx.Component:
    """Set `leaves` if the handler opens another page, so that unsaved work is asked about first."""
    return browser.Action.create(
        label,
        on_act=on_click,
        on_press=Presses.acknowledge,
        acknowledged=Presses.acknowledged,
        leaves=leaves,
        class_name=f"button {look}".strip(),
    )


def link_button(label: Any, to: Any) -> rx.Component:
    return link(label, to=to, class_name="button")


def new_button(label: str, to: str) -> rx.Component:
    return link(icon("plus"), label, to=to, class_name="button primary")


def empty(glyph: str, title: Any, text: Any, *buttons: Any) -> rx.Component:
    return rx.el.div(
        rx.el.span(icon(glyph), class_name="glyph"),
        rx.el.h2(title),
        muted(text),
        *buttons,
        class_name="card empty",
    )


def entry(glyph: str, name: Any, detail: Any, *trailing: Any, to: Any = None) -> rx.Component:
    content = (
        rx.el.span(icon(glyph), class_name="glyph"),
        rx.el.div(rx.el.p(name, class_name="name"), muted(detail), class_name="about"),
        actions(*trailing),
    )
    return rx.el.li(
        rx.el.div(*content, class_name="entry") if to is None else link(*content, to=to, class_name="entry")
    )


def listing(rows: Any, row: Any, when_empty: rx.Component) -> rx.Component:
    return rx.cond(rows.length() > 0, rx.el.ul(rx.foreach(rows, row), class_name="card list"), when_empty)


def local_time(value: Any) -> rx.Component:
    return browser.LocalTime.create(value=value)


def copyable(text: Any) -> rx.Component:
    return browser.Copyable.create(text=text, label=t("Copy"), done_label=t("Copied"))


def confirm(
    label: str, question: Any, consequence: str, on_confirm: Any, *icons: Any, **props: Any
) -> rx.Component:
    """A button that asks first. Pass `subject` to name what is affected, if the question does not."""
    return browser.Confirm.create(
        *icons,
        label=label,
        question=question,
        consequence=consequence,
        cancel_label=t("Cancel"),
        on_confirm=on_confirm,
        **props,
    )


def delete_button(question: str, consequence: str, on_confirm: Any, subject: Any) -> rx.Component:
    return confirm(t("Delete"), question, consequence, on_confirm, subject=subject)


def record_heading(title: Any, new_title: str, back: tuple[str, str], delete: rx.Component) -> rx.Component:
    """The top of a page that edits a record, or makes one when `title` is empty."""
    return heading(rx.cond(title, title, new_title), rx.cond(title, delete), back=back)


def facts(rows: Any, look: str = "facts") -> rx.Component:
    """`rows` is a state var that lists [label, value] pairs.

    The look `facts paired` puts each label beside its value, and `tally` is a row of large figures.
    """
    return rx.el.dl(
        rx.foreach(rows, lambda row: rx.el.div(rx.el.dt(row[0]), rx.el.dd(row[1]))), class_name=look
    )
