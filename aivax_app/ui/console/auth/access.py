"""Who may send which console event. The login is looked up again for each one."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import reflex as rx
from reflex.event import Event
from reflex_base.event.context import EventContext
from reflex_base.event.processor.base_state_processor import chain_updates
from reflex_base.registry import RegistrationContext

from aivax_app.accounts import audit, logins
from aivax_app.accounts.staff import Member, Role
from aivax_app.ui import is_console_host, is_framework_event
from aivax_app.ui.console import paths
from aivax_app.ui.console.auth import open_tabs
from aivax_app.ui.console.auth.sign_in_routes import login_token
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState
from aivax_app.ui.reflex_compat import intake


async def allows(state: rx.State, event: Event) -> bool:
    console = await state.get_state(ConsoleState)
    framework = is_framework_event(event)
    if framework and console._member is None:
        return True

    login = login_token(state) if is_console_host(state.router.headers.host) else ""
    member = await logins.member_for(login) if login else None
    open_tabs.note(state.router.session.session_id, console._path(), login, member)
    # A page's token alone restores its state, so what another login loaded goes before hydration.
    if not open_tabs.same_rights(member, console._member):
        console.reset()
    if member and member != console._member:
        console._member, console.role = member, member.role.value
        console.email, console.member_name = member.email, member.name
    if framework:
        return True

    least_role = handler_roles().get(event.name)
    if not (member and least_role and member.role.includes(least_role)):
        await _explain_refusal(console, member)
        return False
    if not (intake.has_declared_types(event) and _has_whole_form(event)):
        return False
    # The handler runs in this same task.
    audit.act_as(member)
    if RegistrationContext.get().event_handlers[event.name].handler.is_background:
        open_tabs.bind_handler()
    return True


def _has_whole_form(event: Event) -> bool:
    """A form sends what it holds and what it began with, which a new record's may leave out."""
    form = event.payload.get("submission")
    return form is None or (
        isinstance(form.get("values"), dict) and isinstance(form.setdefault("base", {}), dict)
    )


async def _explain_refusal(console: ConsoleState, member: Member | None) -> None:
    context = EventContext.get()
    if member is None:
        await context.emit_event(*Event.from_event_type(rx.redirect(paths.login_then(console._path()))))
        return
    console._show(t("Your role does not allow this."))
    await chain_updates(None, "guard", console._get_root_state())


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
