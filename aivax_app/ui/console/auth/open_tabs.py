"""Watches the login behind each open tab.

The guard judges a handler once, when it starts. One that runs in the background would go on
pushing data to a member who has been removed or demoted, and an idle tab would keep what it shows.
"""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

import reflex as rx
from reflex.event import Event
from reflex_base.event.context import EventContext

from aivax_app.accounts import logins
from aivax_app.accounts.staff import Member
from aivax_app.store import live
from aivax_app.store.outages import outlasting
from aivax_app.ui.console import paths
from aivax_app.ui.reflex_compat.sockets import followers

_SOCKET_CHECK_SECONDS = 1
# No event tells of a login that has expired, or of a change made by another process.
_LOGIN_CHECK_SECONDS = 10


@dataclass
class _Tab:
    login: str
    member: Member
    socket_id: str
    path: str
    handlers: set[asyncio.Task[Any]] = field(default_factory=set)
    watcher: asyncio.Task[None] = field(init=False)


_tabs: dict[str, _Tab] = {}


def same_rights(one: Member | None, other: Member | None) -> bool:
    return (one and (one.id, one.role)) == (other and (other.id, other.role))


def note(socket_id: str, path: str, login: str, member: Member | None) -> None:
    """Says who has sent the current event, and from which page."""
    context = EventContext.get()
    tab = _tabs.get(context.token)
    if tab and tab.login == login and same_rights(tab.member, member):
        tab.socket_id, tab.path = socket_id, path
        return
    if tab:
        tab.watcher.cancel()
        _close(context.token, tab)
    if member:
        fresh = _tabs[context.token] = _Tab(login, member, socket_id, path)
        fresh.watcher = asyncio.create_task(_watch(fresh, context))


def bind_handler() -> None:
    """Cancels the current handler if its tab closes, or its login ends or changes role."""
    tab, handler = _tabs[EventContext.get().token], asyncio.current_task()
    assert handler
    tab.handlers.add(handler)
    handler.add_done_callback(tab.handlers.discard)


async def _watch(tab: _Tab, context: EventContext) -> None:
    member, check_at = tab.member, 0.0
    try:
        with live.subscribe(logins.topic(tab.member.id)) as changes:
            while same_rights(member, tab.member):
                changed = await changes.take(_SOCKET_CHECK_SECONDS)
                if not followers.is_open(tab.socket_id):
                    return
                if changed or time.monotonic() >= check_at:
                    member = await outlasting(lambda: logins.member_for(tab.login), 600)
                    check_at = time.monotonic() + _LOGIN_CHECK_SECONDS
    finally:
        _close(context.token, tab)
    # Either way the page sends an event, at which the guard drops what the state held.
    leave = rx.call_script("location.reload()") if member else rx.redirect(paths.login_then(tab.path))
    await context.emit_event(*Event.from_event_type(leave))


def _close(token: str, tab: _Tab) -> None:
    if _tabs.get(token) is tab:
        del _tabs[token]
        for handler in tab.handlers:
            handler.cancel()
