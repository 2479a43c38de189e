"""Who may send which console event. The login is looked up again for each one."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urlencode

import reflex as rx
from reflex.event import Event
from reflex_base.event.context import EventContext
from starlette.requests import cookie_parser

from aivax_app.accounts import logins
from aivax_app.accounts.staff import Member, Role
from aivax_app.ui import is_console_host, is_framework_event
from aivax_app.ui.console import paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.sign_in_routes import COOKIE
from aivax_app.ui.console.state import ConsoleState


async def allows(state: rx.State, event: Event) -> bool:
    console = await state.get_state(ConsoleState)
    framework = is_framework_event(event)
    if framework and console._member is None:
        return True

    member = await _signed_in(state)
    # A page's token alone restores its state, so what another login loaded goes before hydration.
    if member != console._member:
        console.reset()
        if member:
            console._member, console.email, console.role = member, member.email, member.role.value
            console.member_name = member.name
    if framework:
        return True

    least_role = handler_roles().get(event.name)
    if member and least_role and member.role.includes(least_role):
        return True
    await _explain_refusal(console, member)
    return False


async def _signed_in(state: rx.State) -> Member | None:
    headers = state.router.headers
    token = cookie_parser(headers.cookie).get(COOKIE)
    return await logins.member_for(token) if token and is_console_host(headers.host) else None


async def _explain_refusal(console: ConsoleState, member: Member | None) -> None:
    context = EventContext.get()
    if member is None:
        login = f"{paths.LOGIN}?{urlencode({'next': console._path()})}"
        await context.emit_event(*Event.from_event_type(rx.redirect(login)))
        return
    # Reflex sends this change with the page's next event, which follows every page load.
    console._show(t("Your role does not allow this."))


@cache
def handler_roles() -> dict[str, Role | None]:
    """The least role for each handler of the console, by event name. None: nobody."""
    return {
        f"{state.get_full_name()}.{name}": getattr(handler.fn, "least_role", None)
        for state in _with_substates(ConsoleState)
        for name, handler in state.event_handlers.items()
    }


def _with_substates(state: Any) -> Iterator[Any]:
    yield state
    for substate in state.get_substates():
        yield from _with_substates(substate)
