"""The notices under the message box: that the assistant is an AI, and the operator's own about privacy."""

import reflex as rx

from aivax_app.chat.sessions import sessions
from aivax_app.core.errors import AivaxError
from aivax_app.gateway import gateways
from aivax_app.ui.chat.addresses import is_key
from aivax_app.ui.chat.components.browser import OnSession, text, view
from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.reflex_compat.components import Anchor


class PrivacyState(rx.State):
    remembers: rx.Field[bool] = rx.field(False)

    @rx.event(temporal=True)
    async def load(self, key: str) -> None:
        try:
            opened = await sessions.by_visitor_key(key if is_key(key) else "")
            gateway = await gateways.get(opened.client.gateway_id)
        except AivaxError:
            self.remembers = False
            return
        # An anonymous visitor gets no memory tools.
        has_memory = "Remember" in gateway.parameters.sentinel_options.enabled_functions
        self.remembers = has_memory and bool(opened.session.tag)


def ai_notice() -> rx.Component:
    is_true = view("look?.showAiNotice", bool) & (ChatState.team["status"] != "held")
    return rx.cond(is_true, rx.el.p(text("ai_notice"), class_name="aivax-ai-notice"))


def privacy_notice() -> rx.Component:
    notice, address = view("look?.privacyNotice"), view("look?.privacyUrl")
    link = {"href": address, "target": "_blank", "rel": "noopener noreferrer"}
    return rx.cond(
        notice | address,
        rx.el.p(
            OnSession.create(connection=ChatState.connection, on_session=PrivacyState.load),
            rx.el.bdi(notice),
            " ",
            rx.cond(PrivacyState.remembers, rx.fragment(text("keeps_memories"), " ")),
            rx.cond(address, Anchor.create(text("privacy_policy"), custom_attrs=link)),
            class_name="aivax-privacy",
        ),
    )
