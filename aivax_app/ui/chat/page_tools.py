"""Hands a turn's calls to the host page, and takes back their results."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from typing import Any, get_args

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import Var

from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.sessions import sessions
from aivax_app.chat.turns import turns
from aivax_app.core.errors import AivaxError
from aivax_app.core.messages import Outcome
from aivax_app.ui.chat.addresses import is_key
from aivax_app.ui.chat.components.bridge import Bridge
from aivax_app.ui.chat.state import ChatState
from aivax_app.ui.chat.submissions import offer_of
from aivax_app.ui.reflex_compat.components import ReactComponent
from aivax_app.ui.reflex_compat.sockets import claimants

_RENEWAL_SECONDS = 3


class PageToolState(rx.State):
    granted: rx.Field[dict[str, Any] | None] = rx.field(None)

    @rx.event(background=True, temporal=True)
    async def claim(self, key: str, offer_id: str, tab: str, starts: bool = True) -> None:
        """Holds the call for as long as this page's socket is open."""
        if is_key(key) and is_key(offer_id) and tab and is_key(tab):
            with suppress(AivaxError):
                await claimants.run(
                    self.router.session.session_id, lambda: self._hold(key, offer_id, tab, bool(starts))
                )

    @rx.event(background=True, temporal=True)
    async def answer(self, key: str, offer_id: str, outcome: dict[str, Any], page: dict[str, Any]) -> None:
        with suppress(AivaxError):
            offer, _ = await offer_of(page)
            text = outcome.get("text") if isinstance(outcome, dict) else None
            if not (is_key(key) and is_key(offer_id) and isinstance(text, str)):
                return
            session_id = (await sessions.by_visitor_key(key)).session.id
            status = next((one for one in get_args(Outcome) if one == outcome.get("status")), None)
            failed = bool(outcome.get("failed"))
            if settled := await page_calls.answer(
                session_id, offer_id, offer.tab, text, failed=failed, outcome=status
            ):
                await turns.go_on(session_id, settled, offer)

    async def _hold(self, key: str, offer_id: str, tab: str, starts: bool) -> None:
        session_id = (await sessions.by_visitor_key(key)).session.id
        while claimants.is_open(self.router.session.session_id):
            claim = await page_calls.claim(session_id, offer_id, tab, starts)
            granted = asdict(claim) if isinstance(claim, page_calls.Offered) else None
            async with self:
                # Withdraw the grant if another tab has taken the call over.
                if granted or (self.granted and self.granted["id"] == offer_id):
                    self.granted = granted
            if claim is None:
                return
            await asyncio.sleep(_RENEWAL_SECONDS if isinstance(claim, page_calls.Offered) else claim)


class _PageTools(ReactComponent):
    library = Bridge.library

    connection: Var[str]
    call: Var[Any]
    granted: Var[Any]
    on_claim: rx.EventHandler[passthrough_event_spec(str, str, str, bool)]
    on_answer: rx.EventHandler[passthrough_event_spec(str, str, dict[str, Any], dict[str, Any])]


def page_tools() -> rx.Component:
    """Shows the confirmation card, when there is one."""
    return _PageTools.create(
        connection=ChatState.connection,
        call=ChatState.call,
        granted=PageToolState.granted,
        on_claim=PageToolState.claim,
        on_answer=PageToolState.answer,
    )
