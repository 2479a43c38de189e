"""The playground: an unlogged chat with a gateway's draft, kept in the browser tab. The editor has it too."""

from typing import Any

import reflex as rx
from cryptography.fernet import InvalidToken
from pydantic import BaseModel, ValidationError

from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import samples
from aivax_app.core.errors import AivaxError, InvalidInput
from aivax_app.core.messages import Message
from aivax_app.core.wire import parse
from aivax_app.gateway import drafts as gateway_drafts
from aivax_app.gateway import gateways
from aivax_app.gateway.guardrails import redaction
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.trials.trial import Trial
from aivax_app.store.columns import new_id
from aivax_app.store.secrets import seal, unseal
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import context_panel, context_view, message_view, parts
from aivax_app.ui.console.components.context_panel import Inspecting, Thread
from aivax_app.ui.console.forms import composer, drafts, layouts, unsaved_work
from aivax_app.ui.console.forms.filter_fields import VISITOR, TrialVisitor
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, needs, saves

_MAX_LENGTH = 20_000
_MAX_MESSAGES = 200
# The browser sends a backup in one socket message, which has a size limit.
_MAX_BACKUP_LENGTH = 900_000


class _Backup(BaseModel):
    """The conversation, for the tab to keep. Encrypted, as it holds tool results that the page hides."""

    owner: str
    gateway_id: str
    token: str
    history: tuple[Message, ...]
    steps: list[dict[str, str]]
    visitor: TrialVisitor = TrialVisitor()


class Playground(Inspecting):
    choices: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    gateway_id: rx.Field[str] = rx.field("")
    filter: rx.Field[str] = rx.field("")
    has_draft: rx.Field[bool] = rx.field(False)
    steps: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    # Needed because Reflex gives a reloaded page a new state if the old socket has not closed yet.
    backup: rx.Field[str] = rx.field("")
    _newest: str = ""
    _token: str = ""
    _visitor: TrialVisitor = TrialVisitor()
    _history: tuple[Message, ...] = ()
    _view: context_view.View | None = None

    @loads(Role.OPERATOR)
    async def load(self) -> Any:
        """The conversation survives a visit to the gateway's settings."""
        every = await gateways.list_all()
        self.choices = [{"id": one.id, "name": one.name} for one in every]
        ids = [one.id for one in every]
        newest = await samples.newest_gateway_id()
        # A gateway that was made since the last visit is the one to try.
        kept, self._newest = self.gateway_id if newest == self._newest else "", newest
        wanted = (self.router.url.query_parameters.get("gateway"), kept, newest)
        chosen = next((one for one in wanted if one in ids), "")
        await self._open(chosen or "")
        return self._own_address() if chosen and chosen not in (wanted[0], newest) else None

    @acts(Role.OPERATOR)
    async def accompany_editor(self) -> None:
        await self._open((await gateways.get(self._record_id())).id)

    @acts(Role.OPERATOR)
    async def resume(self, backup: str) -> None:
        try:
            kept = _Backup.model_validate_json(unseal(backup))
        except (InvalidToken, ValidationError, ValueError):
            return
        if (kept.owner, kept.gateway_id) == (self.email, self.gateway_id) and not self._history:
            self._token, self._history, self.steps, self.backup = kept.token, kept.history, kept.steps, backup
            self._be(kept.visitor)

    @acts(Role.OPERATOR)
    async def choose(self, gateway_id: str) -> Any:
        """Each gateway has a conversation of its own, which the page then resumes."""
        self._restart((await gateways.get(gateway_id)).id)
        await self._describe()
        return self._own_address()

    @acts(Role.OPERATOR)
    async def restart(self, gateway_id: str) -> None:
        self._restart((await gateways.get(gateway_id)).id)
        self._back_up()

    @saves(Role.OPERATOR)
    async def act_as(self, submission: dict[str, Any]) -> None:
        """Another visitor starts over, since the history holds what the last one was shown."""
        visitor = parse(TrialVisitor, drafts.from_draft(VISITOR, submission["values"]))
        if visitor != self._visitor:
            self._restart(self.gateway_id)
        self._be(visitor)
        self._back_up()

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def send(self, gateway_id: str, text: str, key: str) -> None:
        async with self:
            if gateway_id != self.gateway_id or not composer.is_new(self, key):
                return
            try:
                with composer.receipt(self, key):
                    question = self._question(text)
                    gateway = await gateway_drafts.as_drafted(gateway_id)
            except AivaxError as error:
                self._say(t(error.message), "bad")
                return
            [question] = await redaction.on_a_thread(gateway.parameters.guardrails, [question])
            self._history = history = (*self._history, question)
            self.steps = [*self.steps, message_view.of_message(question, {}) | {"speaker": t("You")}]
            self._back_up()
            run, visitor = self._begin(), self._visitor
            caller = Caller("WebChatClient", self._token, None, visitor.user, dict(visitor.metadata))
        trial = Trial(Inference(gateway, caller, list(history), runs_gateway_tools=False))

        def finish() -> None:
            self._history = (*history, *trial.answer.messages())
            self.steps, self.said = [*self.steps, *self.said], []
            self._back_up()
            if explanation := trial.explanation:
                self.view = self._view = context_view.view_of(explanation)

        await context_panel.follow(self, run, trial, finish)

    async def _open(self, gateway_id: str) -> None:
        self._clear_panel()
        if gateway_id != self.gateway_id:
            self._restart(gateway_id)
        self.view = self._view or context_view.View()
        self._be(self._visitor)
        await self._describe()

    async def _describe(self) -> None:
        draft = await gateway_drafts.get(self.gateway_id) if self.gateway_id else None
        self.filter = (draft and draft.gateway.parameters.knowledge_filter) or ""
        self.has_draft = bool(draft and draft.changes)

    def _question(self, text: Any) -> Message:
        if self.running:
            raise InvalidInput(t("Wait for the answer, or stop it."))
        if not isinstance(text, str) or not 0 < len(text.strip()) <= _MAX_LENGTH:
            raise InvalidInput(t("Write a message of up to {count:,} characters.", count=_MAX_LENGTH))
        if len(self._history) >= _MAX_MESSAGES:
            raise InvalidInput(t("The playground holds {count} messages. Start over.", count=_MAX_MESSAGES))
        return Message(role="user", content=text.strip())

    def _be(self, visitor: TrialVisitor) -> None:
        self._visitor = visitor
        # Beside the editor, the page's form is the gateway's.
        if self._path() == paths.PLAYGROUND:
            self.form = drafts.to_draft(VISITOR, visitor.to_wire())

    def _restart(self, gateway_id: str) -> None:
        if gateway_id != self.gateway_id:
            self._be(TrialVisitor())
        self._clear_panel()
        self.gateway_id, self.steps, self.backup = gateway_id, [], ""
        self._token, self._history, self._view = new_id(), (), None

    def _back_up(self) -> None:
        steps = [dict(step) for step in self.steps]
        kept = _Backup(
            owner=self.email,
            gateway_id=self.gateway_id,
            token=self._token,
            history=self._history,
            steps=steps,
            visitor=self._visitor,
        )
        if len(sealed := seal(kept.model_dump_json(exclude_none=True))) <= _MAX_BACKUP_LENGTH:
            self.backup = sealed

    def _own_address(self) -> Any:
        return rx.redirect(f"{paths.PLAYGROUND}?gateway={self.gateway_id}", replace=True)


def chat(hint: rx.Component, *above_box: rx.Component) -> rx.Component:
    name = f"playground:{ConsoleState.email}:{Playground.gateway_id}"
    return rx.el.div(
        unsaved_work.Backup.create(name=name, value=Playground.backup, on_missing=Playground.resume),
        Thread.create(
            rx.cond(Playground.steps.length() == 0, hint),
            rx.foreach(Playground.steps, lambda shown: message_view.message(shown)),
            rx.foreach(Inspecting.said, lambda shown: message_view.message(shown)),
            context_panel.working(),
            count=Playground.steps.length() + Inspecting.said.length(),
        ),
        *above_box,
        composer.box(
            "playground",
            Playground.gateway_id,
            label=t("Message"),
            action=t("Send"),
            limit=_MAX_LENGTH,
            multiline=True,
            busy=Inspecting.running != "",
            on_send=Playground.send,
        ),
        class_name="trying",
    )


def start_over() -> rx.Component:
    return parts.confirm(
        t("Start over"),
        t("Clear this conversation?"),
        t("It is in no log, so it is gone for good."),
        Playground.restart(Playground.gateway_id),
        subject=rx.cond(Playground.steps.length() > 0, Playground.steps[0]["text"], ""),
        class_name="button",
    )


def _visitor() -> rx.Component:
    filter = rx.el.p(t("Document filter"), ": ", rx.el.code(Playground.filter))
    form = layouts.request_form(VISITOR, t("Start over as this visitor"), Playground.act_as, filter)
    return rx.el.details(rx.el.summary(t("Try as a visitor")), form, class_name="as-visitor")


def _page() -> rx.Component:
    choice = rx.el.select(
        rx.foreach(Playground.choices, lambda one: rx.el.option(one["name"], value=one["id"])),
        value=Playground.gateway_id,
        on_change=Playground.choose,
        aria_label=t("Gateway"),
        class_name="tried",
    )
    controls = rx.fragment(
        choice,
        parts.link_button(t("Edit the gateway"), f"{paths.GATEWAYS}/{Playground.gateway_id}"),
        start_over(),
    )
    hint = parts.empty("message-circle", t("Ask what a visitor would"), t("Tools and the worker really run."))
    drafted = t("This chat uses the gateway's draft. Visitors get it once it is published.")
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
        rx.cond(Playground.has_draft, parts.callout(drafted)),
        rx.cond(Playground.filter, _visitor()),
        rx.cond(Playground.gateway_id, rx.el.div(chat(hint), context, class_name="playground"), nothing),
    )


PAGES = [Page(paths.PLAYGROUND, "Playground", _page, Playground.load, icon="flask-conical")]
