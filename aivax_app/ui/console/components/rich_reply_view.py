"""Buttons, cards and forms as staff read them. Nothing can be pressed, and no picture is loaded."""

from collections.abc import Iterable
from html import escape
from typing import Any

import reflex as rx

from aivax_app.core.rich_replies import Buttons, Card, Cards, Form, RichReply
from aivax_app.ui.console.language import t


class _Styled(rx.el.Div):
    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/rich-replies.css"}


def view(html: Any) -> rx.Component:
    return rx.cond(html, _Styled.create(rx.html(html, class_name="rich-reply")))


def as_html(reply: RichReply | None) -> str:
    match reply:
        case Buttons():
            return f'<ul aria-label="{escape(t("Quick replies"))}">{_each("li", reply.labels)}</ul>'
        case Cards():
            return "".join(map(_card, reply.cards))
        case Form():
            return _form(reply)
    return ""


def _each(tag: str, texts: Iterable[str | None]) -> str:
    return "".join(f'<{tag} dir="auto">{escape(text)}</{tag}>' for text in texts if text)


def _link(url: str | None, label: str) -> str:
    attributes = 'target="_blank" rel="noopener noreferrer nofollow"'
    return f'<a href="{escape(url)}" title="{escape(url)}" {attributes}>{escape(label)}</a>' if url else ""


def _card(card: Card) -> str:
    lines = [card.text, *(f"{detail.label}: {detail.value}" for detail in card.details)]
    words = _each("b", [card.title]) + _each("p", lines) + _each("b", [card.price])
    links = _link(card.url, card.link_label or t("Link")) + _link(card.image_url, t("Picture"))
    return f"<div>{words}{links}</div>"


def _form(form: Form) -> str:
    title = form.title or (t("Lead form") if form.consent else t("Form"))
    asked = [
        field.label
        + (" *" if field.required else "")
        + (f" ({', '.join(field.options)})" if field.type == "Choice" else "")
        for field in form.fields
    ]
    return f"<div>{_each('b', [title])}{_each('p', asked)}{_each('q', [form.consent])}</div>"
