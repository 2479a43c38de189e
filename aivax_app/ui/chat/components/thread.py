"""The scrolling part of the page: the greeting, the messages and the answer being written."""

from typing import Any

import reflex as rx

from aivax_app.ui.chat.bubbles import Bubble
from aivax_app.ui.chat.components.browser import (
    ActionCard,
    Markdown,
    OnDemand,
    Slow,
    Sources,
    TypedPart,
    click_calls,
    draft,
    of_view,
    text,
    view,
)
from aivax_app.ui.chat.components.icons import icon, icon_button
from aivax_app.ui.chat.feedback import earlier_feedback, thumbs
from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.chat.team import from_team
from aivax_app.ui.chat.typing_indicator import typing


def thread() -> rx.Component:
    bubbles, outgoing = view("bubbles", list[Bubble]), view("outgoing", bool)
    return rx.el.div(
        rx.el.div(
            rx.cond((bubbles.length() == 0) & ~outgoing, _welcome()),
            # A live log would read out a loaded history and every button, so access.js announces instead.
            rx.el.div(rx.foreach(bubbles, _message), role="log", aria_live="off"),
            earlier_feedback(),
            rx.cond(view("look?.leadForm"), TypedPart.create(part={"kind": "lead"})),
            rx.cond(outgoing, _outgoing()),
            rx.cond(view("answering", bool), _draft()),
            _slow(),
            typing(),
            rx.cond(view("bubbles.at(-1)?.role") == "user", _regenerate()),
            class_name="aivax-thread",
        ),
        role="region",
        aria_label=text("conversation"),
        class_name="aivax-scroller",
        tab_index=0,
    )


def logo() -> rx.Component:
    address = view("look?.logoImageUrl")
    return rx.cond(
        address,
        rx.el.img(src=address, alt="", referrer_policy="no-referrer", class_name="aivax-logo"),
        rx.el.div(icon("spark"), class_name="aivax-logo"),
    )


def _welcome() -> rx.Component:
    second_line = view("look?.helloSubLabel")
    buttons = view("look?.suggestionButtons", list[dict[str, str]])
    return rx.el.div(
        logo(),
        rx.el.h2(view("look?.helloLabel") | text("hello"), dir="auto", class_name="aivax-hello"),
        rx.cond(second_line, rx.el.p(second_line, dir="auto", class_name="aivax-hello-sub")),
        rx.cond(buttons, rx.el.div(rx.foreach(buttons, _suggestion), class_name="aivax-suggestions")),
        class_name="aivax-welcome",
        custom_attrs={"aria-busy": of_view("session", "awaitsHistory")},
    )


def _suggestion(button: Any) -> rx.Component:
    return rx.el.button(
        button["label"],
        type="button",
        dir="auto",
        class_name="aivax-suggestion",
        custom_attrs=click_calls("composer/composer", "sendText", button["prompt"]),
    )


def _message(bubble: Any) -> rx.Component:
    answer = _from_assistant(
        bubble["parts"],
        bubble["content"],
        _small_print(bubble["note"], "aivax-note"),
        _small_print(bubble["usage"], "aivax-usage"),
        _actions(bubble),
        message_id=bubble["message_id"],
    )
    return rx.cond(
        bubble["role"] == "user",
        _from_visitor(bubble["content"], bubble["files"], direction=bubble["direction"]),
        rx.cond(bubble["author"], from_team(bubble), answer),
    )


def _actions(bubble: Any) -> rx.Component:
    return rx.el.div(
        rx.cond(view("look?.speaks", bool) & bubble["content"], _speak(bubble["message_id"])),
        rx.cond(view("bubbles.at(-1)?.id") == bubble["id"], _regenerate()),
        rx.cond(bubble["content"], thumbs(bubble["message_id"])),
        class_name="aivax-actions",
    )


def _speak(message_id: Any) -> rx.Component:
    is_on = view("speech?.messageId") == message_id
    label = rx.cond(is_on, text("stop_speaking"), text("speak"))
    phase = {"data-phase": rx.cond(is_on, view("speech?.phase"), None)}
    return rx.el.button(
        rx.cond(is_on, icon("stop"), icon("speaker")),
        type="button",
        title=label,
        aria_label=label,
        class_name="aivax-icon-button aivax-speak",
        custom_attrs=click_calls("on-demand", "speak", message_id) | phase,
    )


def _from_visitor(
    content: Any, files: Any, *after: rx.Component, mark: str = "", direction: Any = ""
) -> rx.Component:
    words = rx.cond(direction, rx.el.div(content, dir=direction), content)
    return rx.el.div(
        rx.cond(files, OnDemand.create(part="Files", files=files)),
        rx.cond(content, rx.el.div(words, dir="auto", class_name="aivax-bubble")),
        *after,
        role="article",
        aria_label=text("you"),
        class_name=f"aivax-message aivax-user {mark}".strip(),
    )


def _from_assistant(
    parts: Any, html: Any, *after: rx.Component, mark: str = "", message_id: Any = ""
) -> rx.Component:
    return rx.el.div(
        rx.foreach(parts.to(list[dict[str, Any]]), lambda part: _part(part, html, message_id)),
        *after,
        role="article",
        aria_label=text("title"),
        class_name=f"aivax-message aivax-assistant {mark}".strip(),
    )


def _part(part: Any, html: Any, message_id: Any) -> Any:
    """The view of each kind in `gateway/answer_parts.py`."""
    return rx.match(
        part["kind"],
        ("reasoning", _reasoning(part["text"])),
        ("text", rx.cond(html, Markdown.create(html=html))),
        ("tool", _tool(part)),
        (
            "approval",
            ActionCard.create(part=part, connection=ChatState.connection, on_decide=ChatState.decide),
        ),
        ("sources", Sources.create(sources=part["sources"], message_id=message_id)),
        TypedPart.create(part=part, message_id=message_id),
    )


def _reasoning(words: Any) -> rx.Component:
    summary = rx.el.summary(text("reasoning"), icon("chevron"))
    return rx.el.details(summary, rx.el.p(words, dir="auto"), class_name="aivax-reasoning")


def _tool(step: Any) -> rx.Component:
    return rx.el.div(
        rx.el.span(
            rx.cond(
                step["failed"] | step["aside"],
                icon("alert"),
                rx.cond(step["done"], icon("check"), icon("clock")),
            ),
            role="img",
            aria_label=step["label"],
        ),
        rx.el.bdi(step["name"]),
        rx.cond(step["aside"], rx.el.i(step["aside"], aria_hidden="true")),
        class_name=rx.cond(
            step["failed"],
            "aivax-tool aivax-tool-failed",
            rx.cond(step["done"], "aivax-tool", "aivax-tool aivax-running"),
        ),
    )


def _small_print(content: Any, class_name: str) -> rx.Component:
    return rx.cond(content, rx.el.p(content, class_name=class_name))


def _outgoing() -> rx.Component:
    waiting = rx.cond(
        view("offline", bool),
        rx.el.p(text("waiting_to_send"), class_name="aivax-note"),
        rx.cond(~view("isPreview", bool), rx.el.p(text("sending"), class_name="aivax-note aivax-sending")),
    )
    files = view("outgoing?.uploads.map((upload) => upload.stored)", list)
    return _from_visitor(view("outgoing?.text"), files, waiting, mark="aivax-pending")


def _draft() -> rx.Component:
    dots = rx.el.div(
        *(rx.el.span() for _ in range(3)),
        role="img",
        aria_label=text("answering"),
        class_name="aivax-bubble aivax-typing",
    )
    progress = rx.el.div(
        rx.el.progress(value=draft("percent", int), max=100, aria_label=draft("status")),
        f"{draft('percent', int)}%",
        class_name="aivax-progress",
    )
    status = rx.el.div(
        rx.el.p(draft("status"), role="status"),
        rx.cond(draft("percent", int) >= 0, progress),
        class_name="aivax-status",
    )
    return _from_assistant(
        draft("parts", list),
        draft("html"),
        rx.cond(draft("html") == "", dots),
        rx.cond(draft("status"), status),
        mark="aivax-draft",
    )


def _slow() -> rx.Component:
    return Slow.create(output=draft("parts", list), status=draft("status"), call=ChatState.call)


def _regenerate() -> rx.Component:
    button = icon_button(
        "again", text("regenerate"), "aivax-icon-button aivax-regenerate", on_click=ChatState.retry
    )
    return rx.cond(ChatState.can_regenerate & view("isSynced", bool) & ~view("outgoing", bool), button)
