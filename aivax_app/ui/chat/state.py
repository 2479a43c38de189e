"""One open chat page. Any socket can call these handlers, so each checks the visitor's key itself."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import reflex as rx

from aivax_app.chat.approvals import approvals
from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings, strings_for
from aivax_app.chat.handoffs import handoffs, mailed_replies, typing_signals
from aivax_app.chat.sessions import feed, history, host_pages, sessions
from aivax_app.chat.tables import ChatSession, TurnStatus
from aivax_app.chat.turns import controls, turns
from aivax_app.chat.turns.prompt import Decision
from aivax_app.core.errors import AivaxError, InvalidInput, NotAuthenticated, NotFound, SessionBusy
from aivax_app.core.wire import parse
from aivax_app.store.outages import outlasting
from aivax_app.store.secrets import random_token
from aivax_app.ui.chat import addresses, notices, page_settings, submissions
from aivax_app.ui.chat.addresses import Target, Visitor, is_key, is_preview, target_of
from aivax_app.ui.chat.bubbles import Bubble, bubbles_of, tool_step
from aivax_app.ui.chat.drafts import PageDraft
from aivax_app.ui.markdown import QUICK_CHARACTERS
from aivax_app.ui.reflex_compat.sockets import followers

# How many of a conversation's last messages a page can tell its host about, after a lost connection.
_RECENT_MESSAGES = 10
_RECENT_ERRORS = 40
_OUTAGE_SECONDS = 600


class ChatState(rx.State):
    connection: rx.Field[str] = rx.field("")
    settings: rx.Field[dict[str, Any] | None] = rx.field(None)
    closed: rx.Field[str] = rx.field("")
    issued: rx.Field[dict[str, Any] | None] = rx.field(None)
    change: rx.Field[dict[str, Any] | None] = rx.field(None)
    refusal: rx.Field[dict[str, Any] | None] = rx.field(None)
    errors: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    call: rx.Field[dict[str, str] | None] = rx.field(None)
    team: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    typist: rx.Field[dict[str, str] | None] = rx.field(None)
    rating: rx.Field[dict[str, Any] | None] = rx.field(None)
    problem: rx.Field[str] = rx.field("")
    remedy: rx.Field[str] = rx.field("")
    answering: rx.Field[bool] = rx.field(False)
    can_regenerate: rx.Field[bool] = rx.field(False)

    _language: str | None = None
    _settings_digest: str = ""
    _session_id: str = ""
    _visit: int = -1
    _visitor: str = ""
    _page: str = '{"tab": "unnamed"}'
    _told: tuple[str, ...] = ()
    _standing: notices.Notice = notices.Notice()
    # A hash of each bubble that the page has.
    _shown: tuple[int, ...] = ()
    _serial: int = 0
    _typed_at: float = 0
    _is_typing: bool = False

    @rx.event
    async def load(self) -> None:
        self.closed = ""
        if not is_preview(self.router.url.path):
            try:
                target = await outlasting(lambda: target_of(self.router.url.path), _OUTAGE_SECONDS)
                self._language = target.client.parameters.language_code
            except AivaxError as error:
                self.closed = "link_expired" if isinstance(error, NotAuthenticated) else "unavailable"
        # These pages never call `resume`, which looks after the settings of the others.
        if self.closed or is_preview(self.router.url.path):
            self.settings = page_settings.of(None, self._strings())
        self.connection = "" if self.closed else self.router.session.session_id

    @rx.event(background=True, temporal=True)
    async def resume(self, visitor: dict[str, Any], digest: str = "") -> None:
        """Sends the whole conversation, then keeps the page up to date. `digest` is of its settings."""
        with suppress(InvalidInput):
            who = parse(Visitor, visitor)
            socket_id = self.router.session.session_id
            follow = partial(self._follow, socket_id, who, digest)
            await followers.run(socket_id, lambda: outlasting(follow, math.inf))

    @rx.event(temporal=True)
    async def describe(self, page: dict[str, Any]) -> None:
        """Keeps the host page's context and tools for a retry, and reports their errors to the host."""
        with suppress(InvalidInput):
            _, problems = await submissions.offer_of(page)
            self._page = json.dumps(page)
            for problem in problems:
                if problem.message not in self._told:
                    self._tell_host(problem.code, problem.message)
            self._told = tuple(problem.message for problem in problems)
            await host_pages.note(self._session_id, page.get("address"))

    @rx.event(background=True, temporal=True)
    async def send(self, message: dict[str, Any], visitor: dict[str, Any], page: dict[str, Any]) -> None:
        """Takes the visitor and page as arguments, since a background event may run before earlier ones."""
        try:
            who = parse(Visitor, visitor)
        except InvalidInput:
            return
        try:
            target = await target_of(self.router.url.path)
            offer, _ = await submissions.offer_of(page)
            async with self:
                if not self._enter(who):
                    return
                self._standing = notices.Notice()
                outgoing = submissions.checked(message, target.client)
                session_id = await self._session_for(target, who) or await self._open_session(target, who)
            await submissions.expect_lead(target.client, session_id)
            await host_pages.note(session_id, page.get("address"))
            await submissions.deliver(session_id, outgoing, offer)
        except Exception as error:
            expected = isinstance(error, AivaxError)
            async with self:
                if self._enter(who) and isinstance(message, dict) and is_key(message.get("id")):
                    self.refusal = {"id": message["id"], "visit": who.visit, "attempt": random_token()}
                    self._report(error if expected else AivaxError(""))
            if not expected:
                raise

    @rx.event(temporal=True)
    async def retry(self) -> None:
        offer, _ = await submissions.offer_of(json.loads(self._page))
        await self._act(lambda session_id: turns.start(session_id, offer.prompt([]), wait=0))

    @rx.event(temporal=True)
    async def decide(self, approval_id: str, allows: bool) -> None:
        if not (is_key(approval_id) and isinstance(allows, bool)):
            return
        offer, _ = await submissions.offer_of(json.loads(self._page))
        prompt = replace(offer.prompt([]), rewords=False, decision=Decision(approval_id, allows))

        async def start(session_id: str) -> None:
            # Another click or tab came first, and the feed shows what it decided.
            with suppress(approvals.Closed, NotFound, SessionBusy):
                await turns.start(session_id, prompt, wait=0)

        await self._act(start)

    @rx.event(temporal=True)
    async def stop(self) -> None:
        await self._act(controls.stop)

    @rx.event(temporal=True)
    async def start_over(self) -> None:
        await self._act(controls.reset)

    @rx.event(temporal=True)
    async def ask_for_person(self) -> None:
        """Opens a session if the visitor has not written yet."""
        if not self._visitor:
            return
        who = Visitor.model_validate_json(self._visitor)
        try:
            target = await target_of(self.router.url.path)
            if target.client.parameters.allow_handoff_request:
                session_id = await self._session_for(target, who) or await self._open_session(target, who)
                await handoffs.request(session_id, "visitor")
        except AivaxError as error:
            self._report(error)

    @rx.event(temporal=True)
    async def stop_waiting(self) -> None:
        await self._act(handoffs.withdraw)

    @rx.event(temporal=True)
    async def leave_email(self, form: dict[str, Any]) -> None:
        if isinstance(form, dict) and isinstance(email := form.get("email"), str):
            await self._act(lambda session_id: handoffs.leave_email(session_id, email))

    @rx.event(temporal=True)
    async def note_typing(self, is_typing: bool) -> None:
        """Writes about once a second at most, however often a socket sends it."""
        if not (self._session_id and self.team and isinstance(is_typing, bool)):
            return
        if is_typing and time.monotonic() > self._typed_at + 1:
            self._typed_at, self._is_typing = time.monotonic(), True
            await typing_signals.of_visitor(self._session_id, True)
        elif self._is_typing and not is_typing:
            self._is_typing = False
            await typing_signals.of_visitor(self._session_id, False)

    async def _act(self, action: Callable[[str], Awaitable[object]]) -> None:
        try:
            if self._session_id:
                await action(self._session_id)
        except AivaxError as error:
            self._report(error)

    def _enter(self, who: Visitor) -> bool:
        """Clears the state when the visitor changes. Returns False for an earlier visitor's event."""
        if who.visit > self._visit:
            self._visit, self._session_id, self._shown = who.visit, "", ()
            self.issued = self.change = self.refusal = self.rating = None
            self.team, self._visitor = {}, ""
            self._show_idle(notices.Notice())
        return who.visit == self._visit

    async def _session_for(self, target: Target, who: Visitor) -> str:
        if who.identity:
            return self._issue(await addresses.signed_in(target, who.identity), who)
        # A first message may be sent again before the page has received its new session's key.
        pending = self.issued["key"] if self.issued and not self.issued["identity"] else ""
        return await addresses.session_of(target, who.key or pending)

    async def _open_session(self, target: Target, who: Visitor) -> str:
        # Reflex copies this from the ASGI scope, where the trusted-proxy setting has been applied.
        address = self.router.headers.raw_headers["asgi-scope-client"]
        return self._issue(await sessions.create_anonymous(target.client.id, address), who)

    def _issue(self, session: ChatSession, who: Visitor) -> str:
        self.issued = {"visit": who.visit, "identity": who.identity, "key": session.visitor_key}
        return session.id

    async def _follow(self, socket_id: str, who: Visitor, digest: str) -> None:
        try:
            async with self:
                if not self._enter(who):
                    return
                if self.issued and who.key == self.issued["key"]:
                    self.issued = None
                self._session_id, self._settings_digest = "", digest if is_key(digest) else ""
                target = await target_of(self.router.url.path)
                self._show_settings(target.client.parameters)
                session_id = await self._session_for(target, who)
                if who.identity:
                    # The page calls `resume` again, with the key that was just issued.
                    return
                self._session_id, self._visitor = session_id, who.to_storage()
                if not session_id:
                    self._show_bubbles([], [], replace=True)
                    self._show_idle(self._standing)
                    return
            await self._relay(session_id, who, socket_id)
        except AivaxError as error:
            async with self:
                if who.identity or not self._shown:
                    self._show_bubbles([], [], replace=True)
                self.team, self.rating = {}, None
                self._show_idle(notices.Notice())
                self._report(error)

    async def _relay(self, session_id: str, who: Visitor, socket_id: str) -> None:
        draft, knows_language = None, False
        async with aclosing(feed.follow(session_id, typing=True)) as updates:
            async for update in updates:
                # After a reconnection, the State belongs to the new socket's follower.
                if not followers.is_open(socket_id):
                    return
                if isinstance(update, feed.Change):
                    draft = await self._show_change(update, who, socket_id, draft)
                    if update.team and not knows_language:
                        await mailed_replies.note_language(session_id, self.router.headers.accept_language)
                        knows_language = True
                elif isinstance(update, typing_signals.TeamTyping):
                    await self._show_typing(update.name)
                elif draft:
                    await draft.show(update)

    async def _show_change(
        self, change: feed.Change, who: Visitor, socket_id: str, earlier: PageDraft | None
    ) -> PageDraft | None:
        """Returns the draft that continues from this change. A follower's first has no `earlier`."""
        parameters = change.client.parameters
        strings = strings_for(parameters.language_code, self.router.headers.accept_language)
        # A change of the client's settings replaces the history.
        drafted = earlier.renderer if earlier and not change.replace else None
        render = partial(bubbles_of, change.messages, strings, parameters.allowed_image_origins, drafted)
        is_quick = (
            len(change.messages) < 3 and sum(len(one.text) for one in change.messages) <= QUICK_CHARACTERS
        )
        bubbles = render() if is_quick else await asyncio.to_thread(render)
        draft = PageDraft(
            partial(followers.emit, socket_id, "draft"), strings, parameters.allowed_image_origins
        )
        notice = notices.of_change(change, strings)
        async with self:
            if not self._enter(who):
                return None
            if change.replace:
                self._show_settings(parameters)
            if change.error_code and earlier and notice.text not in ("", self.problem):
                self._tell_host(change.error_code, notice.text)
            self._show_bubbles(
                bubbles, change.messages, replace=change.replace, draft=draft.id, earlier=earlier
            )
            if self.typist and any(said.author for said in change.messages):
                self.typist = None
            # The message that opened this session may have been refused a moment ago.
            self._show_idle(self._standing if self._standing.text and not earlier else notice)
            self.team = notices.of_team(change.team, strings)
            if change.rating or self.rating:
                self.rating = notices.of_rating(change.rating, strings)
            self.answering = change.status == TurnStatus.RUNNING or change.awaits_page
            self.can_regenerate = change.status in (TurnStatus.DONE, TurnStatus.STOPPED)
            if call := change.call:
                label = tool_step(feed.ToolUse(call.name, done=False, failed=False), strings)["name"]
                self.call = {"id": call.id, "name": call.name, "label": label}
        return draft

    async def _show_typing(self, name: str) -> None:
        async with self:
            label = self._strings()["team_typing"].format(name=name)
            self.typist = {"id": random_token(), "name": name, "label": label} if name else None

    def _show_settings(self, parameters: ClientParameters) -> None:
        self._language = parameters.language_code
        settings = page_settings.of(parameters, self._strings())
        if settings["digest"] != self._settings_digest:
            self.settings, self._settings_digest = settings, settings["digest"]

    def _show_bubbles(
        self,
        bubbles: list[Bubble],
        messages: list[feed.Said],
        *,
        replace: bool,
        draft: str = "",
        earlier: PageDraft | None = None,
    ) -> None:
        """With `earlier`, the page has followed so far, and what it already has is left out."""
        before, added = self._shown, tuple(hash(repr(bubble)) for bubble in bubbles)
        self._shown = added if replace else before + added
        pairs = zip(before if earlier else (), self._shown, strict=False)
        keep = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        if replace:
            bubbles, messages = bubbles[keep:], messages[keep:]
        self._serial += 1
        recent = [one for one in messages if one.role != history.NOTICE][-_RECENT_MESSAGES:]
        said = [{"id": one.id, "role": one.role, "text": one.text} for one in recent]
        self.change = {
            "visit": self._visit,
            "serial": self._serial,
            "keep": keep,
            "add": earlier.shortened(bubbles) if earlier and keep else bubbles,
            "said": said,
            "draft": draft,
        }

    def _show_idle(self, notice: notices.Notice) -> None:
        self.problem, self.remedy = notice
        self.call, self._standing = None, notices.Notice()
        self.answering = self.can_regenerate = False

    def _report(self, error: AivaxError) -> None:
        notice = notices.of_error(error, self._strings())
        self._tell_host(error.code, error.message if error.code.startswith("identity_") else notice.text)
        if isinstance(error, NotAuthenticated) and self.router.url.path.startswith("/chat/"):
            self.closed = "link_expired"
        else:
            self.problem, self.remedy = notice
            # Identity errors are not kept: they stop applying once the visitor signs in.
            if not (error.code.startswith("identity_") or isinstance(error, NotAuthenticated)):
                self._standing = notice

    def _tell_host(self, code: str, message: str) -> None:
        """Appends to a list, since React merges updates that arrive together and would lose an error."""
        self.errors = [
            *self.errors[-_RECENT_ERRORS:],
            {"id": random_token(), "code": code, "message": message},
        ]

    def _strings(self) -> Strings:
        return strings_for(self._language, self.router.headers.accept_language)
