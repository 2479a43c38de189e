"""Tries a gateway in a conversation that is kept nowhere, beside what its model saw."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.errors import AivaxError, InvalidInput
from aivax_app.gateway import gateways
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.trial import Trial
from aivax_app.messages import Message
from aivax_app.store.columns import new_id
from aivax_app.ui.console import context_panel, context_view, message_view, parts, paths
from aivax_app.ui.console.context_panel import Composer, Inspecting, Thread
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, needs

_MAX_LENGTH = 20_000
_MAX_MESSAGES = 200


class Playground(Inspecting):
    choices: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    gateway_id: rx.Field[str] = rx.field("")
    steps: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    sent: rx.Field[int] = rx.field(0)
    _token: str = ""
    _history: tuple[Message, ...] = ()
    _view: context_view.View | None = None

    @rx.event
    @loads(Role.OPERATOR)
    async def load(self) -> None:
        """The conversation survives a visit to the gateway's settings."""
        every = await gateways.list_all()
        self.choices = [{"id": one.id, "name": one.name} for one in every]
        ids = [one.id for one in every]
        wanted = (self.router.url.query_parameters.get("gateway"), self.gateway_id, *ids)
        chosen = next((one for one in wanted if one in ids), "")
        self._clear_panel()
        if chosen != self.gateway_id:
            self._restart(chosen or "")
        self.view = self._view or context_view.View()

    @rx.event
    @acts(Role.OPERATOR)
    async def restart(self, gateway_id: str) -> None:
        self._restart((await gateways.get(gateway_id)).id)

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def send(self, text: str) -> None:
        async with self:
            if self.running:
                return
            try:
                question = self._question(text)
                gateway = await gateways.get(self.gateway_id)
            except AivaxError as error:
                self._say(t(error.message), "bad")
                return
            self._history = history = (*self._history, question)
            self.steps = [*self.steps, message_view.of_message(question, {}) | {"speaker": t("You")}]
            self.sent += 1
            run, caller = self._begin(), Caller("WebChatClient", self._token)
        trial = Trial(Inference(gateway, caller, list(history), runs_gateway_tools=False))

        def finish() -> None:
            self._history = (*history, *trial.answer.messages())
            self.steps, self.said = [*self.steps, *self.said], []
            if explanation := trial.explanation:
                self.view = self._view = context_view.view_of(explanation)

        await context_panel.follow(self, run, trial, finish)

    def _question(self, text: Any) -> Message:
        if not isinstance(text, str) or not 0 < len(text.strip()) <= _MAX_LENGTH:
            raise InvalidInput(t("Write a message of up to {count:,} characters.", count=_MAX_LENGTH))
        if len(self._history) >= _MAX_MESSAGES:
            raise InvalidInput(t("The playground holds {count} messages. Start over.", count=_MAX_MESSAGES))
        return Message(role="user", content=text.strip())

    def _restart(self, gateway_id: str) -> None:
        self._clear_panel()
        self.gateway_id, self.steps = gateway_id, []
        self._token, self._history, self._view = new_id(), (), None


def _chat() -> rx.Component:
    hint = parts.muted(t("Write as a visitor would. Tools and the worker really run."))
    return rx.el.div(
        Thread.create(
            rx.cond(Playground.steps.length() == 0, hint),
            rx.foreach(Playground.steps, lambda shown: message_view.message(shown)),
            rx.foreach(Inspecting.said, lambda shown: message_view.message(shown)),
            context_panel.working(),
            count=Playground.steps.length() + Inspecting.said.length(),
        ),
        Composer.create(
            label=t("Message"),
            action=t("Send"),
            limit=_MAX_LENGTH,
            multiline=True,
            busy=Inspecting.running != "",
            accepted=Playground.sent,
            on_send=Playground.send,
        ),
        class_name="trying",
    )


def _page() -> rx.Component:
    choice = rx.el.select(
        rx.foreach(Playground.choices, lambda one: rx.el.option(one["name"], value=one["id"])),
        value=Playground.gateway_id,
        on_change=Playground.restart,
        aria_label=t("Gateway"),
        class_name="tried",
    )
    controls = rx.fragment(
        choice,
        parts.link(
            t("Edit the gateway"), to=f"{paths.GATEWAYS}/{Playground.gateway_id}", class_name="button"
        ),
        parts.button(t("Start over"), Playground.restart(Playground.gateway_id)),
    )
    context = rx.cond(
        Inspecting.view.facts.length() > 0,
        parts.stack(rx.el.h2(t("What the model saw")), context_panel.panel()),
        parts.empty("scan-eye", t("What the model saw"), t("The context of each answer appears here.")),
    )
    nothing = parts.empty(
        "flask-conical",
        t("No gateways yet"),
        t("Make one, then try it here."),
        parts.new_button(t("New gateway"), f"{paths.GATEWAYS}/{paths.NEW}"),
    )
    return parts.stack(
        parts.heading(
            t("Playground"),
            rx.cond(Playground.gateway_id, controls),
            about=t("Try a gateway. Nothing here enters the logs."),
        ),
        rx.cond(Playground.gateway_id, rx.el.div(_chat(), context, class_name="playground"), nothing),
    )


PAGES = [Page(paths.PLAYGROUND, "Playground", _page, Playground.load, icon="flask-conical")]
