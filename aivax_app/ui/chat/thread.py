"""The scrolling part of the page: the greeting, the messages and the answer being written."""

from typing import Any

import reflex as rx
from reflex.vars.function import ArgsFunctionOperation, FunctionVar

from aivax_app.ui.chat.browser import script, text, view
from aivax_app.ui.chat.bubbles import Bubble, ToolStep
from aivax_app.ui.chat.icons import icon, icon_button
from aivax_app.ui.chat.state import ChatState


def thread() -> rx.Component:
    bubbles, outgoing = view("bubbles", list[Bubble]), view("outgoing", bool)
    return rx.el.div(
        rx.el.div(
            rx.cond((bubbles.length() == 0) & ~outgoing, _welcome()),
            # The draft stays outside the log, so that a screen reader says an answer once.
            rx.el.div(rx.foreach(bubbles, _message), role="log", aria_label=text("conversation")),
            rx.cond(outgoing, _outgoing()),
            rx.cond(ChatState.answering, _draft()),
            rx.cond(ChatState.can_regenerate & ~outgoing, _regenerate()),
            class_name="aivax-thread",
        ),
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
    )


def _suggestion(button: Any) -> rx.Component:
    send = script("composer", "sendText").to(FunctionVar).call(button["prompt"])
    return rx.el.button(
        button["label"],
        type="button",
        dir="auto",
        class_name="aivax-suggestion",
        custom_attrs={"onClick": ArgsFunctionOperation.create((), send)},
    )


def _message(bubble: Any) -> rx.Component:
    return rx.cond(
        bubble["role"] == "user",
        _from_visitor(bubble["content"]),
        _from_assistant(
            bubble["reasoning"],
            bubble["tools"],
            bubble["content"],
            _small_print(bubble["note"], "aivax-note"),
            _small_print(bubble["usage"], "aivax-usage"),
        ),
    )


def _from_visitor(content: Any, *after: rx.Component, mark: str = "") -> rx.Component:
    return rx.el.div(
        rx.el.div(content, dir="auto", class_name="aivax-bubble"),
        *after,
        class_name=f"aivax-message aivax-user {mark}".strip(),
    )


def _from_assistant(
    reasoning: Any, tools: Any, html: Any, *after: rx.Component, mark: str = ""
) -> rx.Component:
    folded = rx.el.details(
        rx.el.summary(text("reasoning"), icon("chevron")),
        rx.el.p(reasoning, dir="auto"),
        class_name="aivax-reasoning",
    )
    markdown = rx.el.div(
        class_name="aivax-bubble aivax-markdown",
        custom_attrs={"dangerouslySetInnerHTML": rx.Var.create({"__html": html})},
    )
    return rx.el.div(
        rx.cond(reasoning, folded),
        rx.cond(html, markdown),
        rx.foreach(tools.to(list[ToolStep]), _tool),
        *after,
        class_name=f"aivax-message aivax-assistant {mark}".strip(),
    )


def _tool(step: Any) -> rx.Component:
    return rx.el.div(
        rx.el.span(
            rx.cond(step["failed"], icon("alert"), rx.cond(step["done"], icon("check"), icon("clock"))),
            role="img",
            aria_label=rx.cond(
                step["failed"],
                text("step_failed"),
                rx.cond(step["done"], text("step_done"), text("step_running")),
            ),
        ),
        step["name"],
        class_name=rx.cond(
            step["failed"],
            "aivax-tool aivax-tool-failed",
            rx.cond(step["done"], "aivax-tool", "aivax-tool aivax-running"),
        ),
    )


def _small_print(content: Any, class_name: str) -> rx.Component:
    return rx.cond(content, rx.el.p(content, class_name=class_name))


def _outgoing() -> rx.Component:
    waiting = rx.cond(view("offline", bool), rx.el.p(text("waiting_to_send"), class_name="aivax-note"))
    return _from_visitor(view("outgoing?.text"), waiting, mark="aivax-pending")


def _draft() -> rx.Component:
    dots = rx.el.div(
        *(rx.el.span() for _ in range(3)),
        role="img",
        aria_label=text("answering"),
        class_name="aivax-bubble aivax-typing",
    )
    progress = rx.el.div(
        rx.el.progress(value=ChatState.percent, max=100, aria_label=ChatState.status),
        f"{ChatState.percent}%",
        class_name="aivax-progress",
    )
    status = rx.el.div(
        rx.el.p(ChatState.status, role="status"),
        rx.cond(ChatState.percent >= 0, progress),
        class_name="aivax-status",
    )
    return _from_assistant(
        ChatState.draft_reasoning,
        ChatState.draft_tools,
        ChatState.draft_html,
        rx.cond(ChatState.draft_html == "", dots),
        rx.cond(ChatState.status, status),
        mark="aivax-draft",
    )


def _regenerate() -> rx.Component:
    return icon_button(
        "again", text("regenerate"), "aivax-icon-button aivax-regenerate", on_click=ChatState.retry
    )
