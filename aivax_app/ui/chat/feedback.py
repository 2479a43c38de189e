"""The thumbs under each answer. Any socket can call these handlers, so each takes the visitor's key."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import Var

from aivax_app.chat.sessions import feedback, sessions
from aivax_app.core.errors import AivaxError
from aivax_app.store.secrets import random_token
from aivax_app.ui.chat.addresses import is_key
from aivax_app.ui.chat.components.browser import OnSession, view
from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.reflex_compat.components import ReactComponent


class FeedbackState(rx.State):
    given: rx.Field[dict[str, dict[str, str]]] = rx.field(default_factory=dict)
    refusal: rx.Field[dict[str, str] | None] = rx.field(None)

    @rx.event(temporal=True)
    async def load(self, key: str) -> None:
        try:
            session = (await sessions.by_visitor_key(key if is_key(key) else "")).session
        except AivaxError:
            self.given = {}
            return
        found = await feedback.of_conversation(session.conversation_token)
        self.given = {name: {"rating": one.rating, "comment": one.comment} for name, one in found.items()}

    @rx.event(temporal=True)
    async def rate(self, key: str, message_id: str, rating: str, comment: str) -> None:
        if not (is_key(key) and is_key(message_id) and is_key(rating) and type(comment) is str):
            return
        try:
            await feedback.give(key, message_id, rating, comment)
        except AivaxError:
            self.refusal = {"id": message_id, "attempt": random_token()}
        else:
            self.given[message_id] = {"rating": rating, "comment": comment}


class _Thumbs(ReactComponent):
    library = OnSession.library

    message_id: Var[str]
    connection: Var[str]
    given: Var[Any]
    refusal: Var[Any]
    max_length: Var[int]
    on_rate: rx.EventHandler[passthrough_event_spec(str, str, str, str)]


def thumbs(message_id: Any) -> rx.Component:
    buttons = _Thumbs.create(
        message_id=message_id,
        connection=ChatState.connection,
        given=FeedbackState.given,
        refusal=FeedbackState.refusal,
        max_length=feedback.MAX_COMMENT_LENGTH,
        on_rate=FeedbackState.rate,
    )
    return rx.cond(view("look?.allowFeedback", bool), buttons)


def earlier_feedback() -> rx.Component:
    loader = OnSession.create(connection=ChatState.connection, on_session=FeedbackState.load)
    return rx.cond(view("look?.allowFeedback", bool) & (view("bubbles.length", int) > 0), loader)
