"""One open chat page. Any socket can call these handlers, so each checks the visitor's key itself."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any

import reflex as rx

from aivax_app.clients import feed, sessions, turns
from aivax_app.clients.tables import TurnStatus
from aivax_app.errors import AivaxError, NotAuthenticated, WorkerStopped
from aivax_app.store.secrets import random_token
from aivax_app.ui.chat import notices
from aivax_app.ui.chat.addresses import is_key, is_preview, target_of
from aivax_app.ui.chat.bubbles import Bubble, ToolStep, bubbles_of, look_of, tool_step
from aivax_app.ui.chat.sending import check_message, message_of
from aivax_app.ui.chat.sockets import followers
from aivax_app.ui.chat.strings import Strings, for_page, strings_for
from aivax_app.ui.markdown_drafts import render_draft

# Long enough for a stopped turn to end, or for a resent message to be recognised by its page.
_BUSY_SECONDS = 3
_DRAFT_PAUSE_SECONDS = 0.05


class ChatState(rx.State):
    connection: rx.Field[str] = rx.field("")
    settings: rx.Field[dict[str, Any] | None] = rx.field(None)
    closed: rx.Field[str] = rx.field("")
    issued_key: rx.Field[str] = rx.field("")
    change: rx.Field[dict[str, Any] | None] = rx.field(None)
    refusal: rx.Field[dict[str, Any] | None] = rx.field(None)
    problem: rx.Field[str] = rx.field("")
    remedy: rx.Field[str] = rx.field("")
    answering: rx.Field[bool] = rx.field(False)
    can_regenerate: rx.Field[bool] = rx.field(False)
    draft_html: rx.Field[str] = rx.field("")
    draft_reasoning: rx.Field[str] = rx.field("")
    draft_tools: rx.Field[list[ToolStep]] = rx.field(default_factory=list)
    status: rx.Field[str] = rx.field("")
    percent: rx.Field[int] = rx.field(-1)

    _language: str | None = None
    _session_id: str = ""
    _shown: int = 0
    _image_origins: tuple[str, ...] = ()
    _serial: int = 0

    @rx.event
    async def load(self) -> None:
        look: dict[str, Any] = {}
        self.closed = ""
        if not is_preview(self.router.url.path):
            try:
                parameters = (await target_of(self.router.url.path)).client.parameters
                look, self._language = look_of(parameters), parameters.language_code
            except AivaxError as error:
                self.closed = "link_expired" if isinstance(error, NotAuthenticated) else "unavailable"
        self.settings = {"look": look, "strings": for_page(self._strings())}
        self.connection = "" if self.closed else self.router.session.session_id

    @rx.event(background=True, temporal=True)
    async def resume(self, key: str) -> None:
        """Sends the whole conversation, then keeps the page up to date."""
        await followers.run(self.router.session.session_id, lambda: self._follow(key))

    @rx.event(background=True, temporal=True)
    async def send(self, message_id: str, text: str, key: str, file_ids: list[str]) -> None:
        if not message_id or not is_key(message_id):
            return
        try:
            check_message(text, file_ids)
            async with self:
                session_id = await self._session_for(key or self.issued_key) or await self._open_session()
            prompt = turns.Prompt(
                messages=[await message_of(session_id, text, file_ids)], client_key=message_id
            )
            await _raise_if_refused(await turns.start(session_id, prompt, wait=_BUSY_SECONDS))
        except Exception as error:
            expected = isinstance(error, AivaxError)
            async with self:
                self.refusal = {"id": message_id, "attempt": random_token()}
                self._report(error if expected else AivaxError(""))
            if not expected:
                raise

    @rx.event(temporal=True)
    async def retry(self) -> None:
        await self._act(lambda session_id: turns.start(session_id, turns.Prompt(), wait=0))

    @rx.event(temporal=True)
    async def stop(self) -> None:
        await self._act(turns.stop)

    @rx.event(temporal=True)
    async def start_over(self) -> None:
        await self._act(turns.reset)

    async def _act(self, action: Callable[[str], Awaitable[object]]) -> None:
        try:
            if self._session_id:
                await action(self._session_id)
        except AivaxError as error:
            self._report(error)

    async def _session_for(self, key: str) -> str:
        """Empty for an anonymous visitor who has not written yet."""
        if not is_key(key):
            raise sessions.expired()
        target = await target_of(self.router.url.path)
        if target.session_id or not key:
            return target.session_id
        opened = await sessions.by_visitor_key(key)
        if opened.client.id != target.client.id:
            raise sessions.expired()
        return opened.session.id

    async def _open_session(self) -> str:
        target = await target_of(self.router.url.path)
        # Reflex copies this from the ASGI scope, where the trusted-proxy setting has been applied.
        address = self.router.headers.raw_headers["asgi-scope-client"]
        session = await sessions.create_anonymous(target.client.id, address)
        self.issued_key = session.visitor_key
        return session.id

    async def _follow(self, key: str) -> None:
        try:
            async with self:
                if key == self.issued_key:
                    self.issued_key = ""
                self._session_id = ""
                session_id = self._session_id = await self._session_for(key)
                if not session_id:
                    self._show_bubbles([], replace=True)
                    self._show_idle(notices.Notice())
                    return
            async with aclosing(feed.follow(session_id)) as updates:
                async for update in updates:
                    if isinstance(update, feed.Change):
                        await self._show_change(update)
                    else:
                        await self._show_draft(update)
                        await asyncio.sleep(_DRAFT_PAUSE_SECONDS)
        except AivaxError as error:
            async with self:
                self._show_idle(notices.Notice())
                self._report(error)

    async def _show_change(self, change: feed.Change) -> None:
        parameters = change.client.parameters
        strings = strings_for(parameters.language_code, self.router.headers.accept_language)
        bubbles = await asyncio.to_thread(
            bubbles_of, change.messages, strings, parameters.allowed_image_origins
        )
        settings = {"look": look_of(parameters), "strings": for_page(strings)}
        async with self:
            if settings != self.settings:
                self.settings, self._language = settings, parameters.language_code
            self._image_origins = tuple(parameters.allowed_image_origins)
            self._show_bubbles(bubbles, replace=change.replace)
            self._show_idle(notices.of_change(change, strings))
            self.answering = change.status == TurnStatus.RUNNING
            self.can_regenerate = change.status in (TurnStatus.DONE, TurnStatus.STOPPED)

    async def _show_draft(self, draft: feed.Draft) -> None:
        html = await asyncio.to_thread(render_draft, draft.text, self._image_origins)
        async with self:
            strings, model = self._strings(), draft.model
            self.draft_html = html
            if draft.reasoning != self.draft_reasoning:
                self.draft_reasoning = draft.reasoning
            self.draft_tools = [tool_step(use, strings) for use in draft.tools]
            working = strings["working"] if draft.working and not draft.tools else ""
            self.status = strings.get(f"model_{model.phase}", "") if model else working
            self.percent = model.percent if model and model.percent is not None else -1

    def _show_bubbles(self, bubbles: list[Bubble], *, replace: bool) -> None:
        keep = 0 if replace else self._shown
        self._shown = keep + len(bubbles)
        self._serial += 1
        self.change = {"serial": self._serial, "keep": keep, "add": bubbles}

    def _show_idle(self, notice: notices.Notice) -> None:
        self.problem, self.remedy = notice
        self.answering = self.can_regenerate = False
        self.draft_html = self.draft_reasoning = self.status = ""
        self.draft_tools, self.percent = [], -1

    def _report(self, error: AivaxError) -> None:
        if isinstance(error, NotAuthenticated) and self.router.url.path.startswith("/chat/"):
            self.closed = "link_expired"
        else:
            self.problem, self.remedy = notices.of_error(error, self._strings())

    def _strings(self) -> Strings:
        return strings_for(self._language, self.router.headers.accept_language)


async def _raise_if_refused(started: turns.Started) -> None:
    """A worker refuses a message after it is stored. Any other failure reaches the page through the feed."""
    try:
        await started.result()
    except WorkerStopped:
        raise
    except AivaxError:
        return
