"""The chat page: header, thread, notices and composer."""

from typing import Any

import reflex as rx

from aivax_app.ui.chat.components.bridge import bridge
from aivax_app.ui.chat.components.browser import Access, OnDemand, script, text, view
from aivax_app.ui.chat.components.icons import icon, icon_button
from aivax_app.ui.chat.components.privacy import ai_notice, privacy_notice
from aivax_app.ui.chat.components.thread import logo, thread
from aivax_app.ui.chat.page_tools import page_tools
from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.chat.team import person_button, team_bar

_CONFIRM_ID = "aivax-confirm"


def chat_page() -> rx.Component:
    ready = view("look", bool) & text("title")
    return rx.el.main(
        bridge(),
        Access.create(),
        rx.el.div(aria_live="polite", class_name="aivax-announcer"),
        rx.el.style(view("look?.customStyles")),
        rx.cond(
            ChatState.closed,
            _closed(),
            rx.cond(
                ready, rx.fragment(_header(), thread(), _footer()), rx.el.div(class_name="aivax-loading")
            ),
        ),
        class_name="aivax-chat",
        custom_attrs={
            "style": rx.Var.create({"--aivax-primary": view("look?.primaryColor")}),
            "data-theme": view("look?.theme?.toLowerCase()"),
        },
    )


def _closed() -> rx.Component:
    strings = view("strings", dict[str, str])
    return rx.el.div(
        icon("clock"),
        rx.el.h1(strings[ChatState.closed], class_name="aivax-hello"),
        rx.el.p(strings[ChatState.closed + "_hint"], class_name="aivax-hello-sub"),
        _close_button(),
        class_name="aivax-closed",
    )


def _close_button() -> rx.Component:
    on_click = {"onClick": script("host/host", "closeChat")}
    return rx.cond(
        view("hasLoader", bool),
        icon_button("close", text("close"), "aivax-icon-button aivax-close", custom_attrs=on_click),
    )


def _toggles_confirm() -> dict[str, str]:
    # Each button needs its own dict, since Reflex adds a component's aria attributes to it.
    return {"popoverTarget": _CONFIRM_ID}


def _header() -> rx.Component:
    new = icon_button(
        "compose", text("new_conversation"), "aivax-icon-button aivax-new", custom_attrs=_toggles_confirm()
    )
    confirm = rx.el.div(
        rx.el.p(text("confirm_new")),
        rx.el.div(
            _button("cancel", "aivax-button aivax-quiet", custom_attrs=_toggles_confirm()),
            _button(
                "confirm_new_yes",
                "aivax-button aivax-start-over",
                on_click=ChatState.start_over,
                custom_attrs=_toggles_confirm(),
            ),
        ),
        role="dialog",
        aria_label=text("confirm_new"),
        class_name="aivax-confirm",
        custom_attrs={"id": _CONFIRM_ID, "popover": "auto"},
    )
    return rx.el.header(
        logo(),
        rx.el.h1(rx.el.bdi(view("look?.pageTitle") | text("title")), class_name="aivax-title"),
        person_button(),
        rx.cond(
            (view("bubbles.length", int) > 0) & (ChatState.remedy != "forget"), rx.fragment(new, confirm)
        ),
        _close_button(),
        class_name="aivax-header",
    )


def _button(label: str, class_name: str = "aivax-button", **props: Any) -> rx.Component:
    return rx.el.button(text(label), type="button", class_name=class_name, **props)


def _footer() -> rx.Component:
    jump = icon_button(
        "down",
        text("jump"),
        "aivax-icon-button aivax-jump",
        custom_attrs={"onClick": script("scroll", "scrollToEnd")},
    )
    return rx.el.div(
        rx.cond(view("scrolledUp", bool), jump),
        rx.cond(
            view("offline", bool),
            _notice("offline"),
            rx.cond(view("isSynced", bool) & ChatState.problem, _problem()),
        ),
        rx.cond(view("isPreview", bool) & view("outgoing", bool), _notice("preview")),
        rx.cond(view("trouble"), _trouble()),
        rx.cond(view("isReplaced", bool), _notice("replaced", _dismiss("host/host", "dismissReplaced"))),
        rx.cond(view("media", bool) | view("uploads.length", bool), OnDemand.create(part="Tools")),
        page_tools(),
        team_bar(),
        _composer(),
        ai_notice(),
        privacy_notice(),
        class_name="aivax-footer",
    )


def _notice(name: str, *buttons: rx.Component) -> rx.Component:
    return rx.el.div(rx.el.p(text(name)), *buttons, role="status", class_name=f"aivax-notice aivax-{name}")


def _problem() -> rx.Component:
    return rx.el.div(
        icon("alert"),
        rx.el.p(ChatState.problem),
        rx.match(
            ChatState.remedy,
            ("retry", _button("retry", "aivax-button aivax-remedy", on_click=ChatState.retry)),
            ("reset", _button("start_fresh", "aivax-button aivax-remedy", on_click=ChatState.start_over)),
            ("forget", _button("start_fresh", custom_attrs={"onClick": script("host/host", "forgetKey")})),
            rx.fragment(),
        ),
        role="alert",
        class_name="aivax-notice aivax-problem",
    )


def _dismiss(module: str, function: str) -> rx.Component:
    on_click = {"onClick": script(module, function)}
    return icon_button("close", text("dismiss"), "aivax-icon-button", custom_attrs=on_click)


def _trouble() -> rx.Component:
    content = icon("alert"), rx.el.p(view("trouble")), _dismiss("on-demand", "dismissTrouble")
    return rx.el.div(*content, role="alert", class_name="aivax-notice aivax-problem")


def _media_button(name: str, action: str, function: str) -> rx.Component:
    on_click = {"onClick": script("on-demand", function)}
    return icon_button(name, text(action), f"aivax-icon-button aivax-{action}", custom_attrs=on_click)


def _composer() -> rx.Component:
    send = {"onClick": script("composer/composer", "sendInput")}
    takes_files = view("look?.inputModes?.length", bool) | view("look?.uploadUnsupportedFiles", bool)
    picker = rx.el.input(type="file", multiple=True, hidden=True, class_name="aivax-picker")
    return rx.el.div(
        rx.cond(takes_files, rx.fragment(_media_button("attach", "attach", "pickFiles"), picker)),
        rx.el.textarea(
            rows=1,
            dir="auto",
            placeholder=view("look?.textAreaPlaceholder") | text("placeholder"),
            aria_label=text("message_label"),
            class_name="aivax-input",
            custom_attrs={
                "onKeyDown": script("composer/composer", "sendOnEnter"),
                "onInput": script("composer/composer", "noteInput"),
            },
        ),
        rx.cond(
            view("look?.inputModes?.includes('Audio')", bool), _media_button("microphone", "record", "record")
        ),
        rx.cond(
            view("answering", bool),
            icon_button("stop", text("stop"), "aivax-stop", on_click=ChatState.stop),
            icon_button("send", text("send"), "aivax-send", custom_attrs=send),
        ),
        class_name="aivax-composer",
    )
