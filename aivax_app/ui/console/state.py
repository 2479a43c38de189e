"""What all console pages share, and the mark that opens a handler to a role.

Visitors' sockets are hydrated with these vars too: keep defaults tiny, and compute no var.
"""

import logging
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, TypeVar, cast
from uuid import uuid4

import reflex as rx

from aivax_app.accounts.staff import Member, Role
from aivax_app.core.errors import AivaxError, Conflict, InvalidInput
from aivax_app.core.settings import settings
from aivax_app.ui.console.language import t

logger = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class Interruption(Conflict):
    """Holds a save back until the member has answered what `shown` puts in the form."""

    def __init__(self, message: str = "", **shown: Any) -> None:
        super().__init__(message)
        self.shown = shown


class ConsoleState(rx.State):
    email: rx.Field[str] = rx.field("")
    member_name: rx.Field[str] = rx.field("")
    role: rx.Field[str] = rx.field("")
    # The page whose data the state holds, and why it could not be loaded, if so.
    shown: rx.Field[str] = rx.field("")
    failure: rx.Field[str] = rx.field("")
    toast: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    # The page's form: its stored values, and the reply to the last save.
    form: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    outcome: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    # For each text that a composer sent lately, whether it was taken.
    receipts: rx.Field[dict[str, bool]] = rx.field(default_factory=dict)

    # Set by the guard before each handler.
    _member: Member | None = None

    def _path(self) -> str:
        return self.router.url.path.rstrip("/")

    def _record_id(self) -> str:
        return self._path().rpartition("/")[2]

    def _is_returning(self) -> bool:
        """For a list's loader: whether the member comes back from one of its rows, or has reloaded it."""
        return f"{self.shown}/".startswith(f"{self._path()}/")

    def _public_url(self) -> str:
        return settings().public_url or self.router.url.origin

    def _can(self, role: Role) -> bool:
        return self._member is not None and self._member.role.includes(role)

    def _say(self, text: str, tone: str = "") -> None:
        self.toast = {"id": uuid4().hex, "text": text, "tone": tone}

    def _show(self, failure: str = "") -> None:
        self.shown, self.failure = self._path(), failure

    def _refuse_form(self, error: AivaxError) -> None:
        self.outcome = {"id": uuid4().hex, **refusal(error)}


def ask_first(submission: dict[str, Any], terms: str, *, label: str, question: str, consequence: str) -> None:
    """For a save that destroys data. Returns only once the member has agreed to `terms` in a dialog."""
    if submission.get("agreed") != terms:
        words = {"label": label, "question": question, "consequence": consequence, "cancelLabel": t("Cancel")}
        raise Interruption(ask=words | {"terms": terms})


def refusal(error: AivaxError) -> dict[str, Any]:
    """An error as a form shows it."""
    if isinstance(error, Interruption):
        return {"problem": t(error.message), **error.shown}
    details = error.details if isinstance(error, InvalidInput) and error.details else []
    errors = {item["field"]: t(item["message"]) for item in details if item["field"]}
    return {"errors": errors, "problem": t("Check the marked fields.") if errors else t(error.message)}


def _opened_to(
    role: Role,
    succeeded: Callable[[ConsoleState], None],
    failed: Callable[[ConsoleState, AivaxError], None],
) -> Callable[[Handler], Handler]:
    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        async def guarded(self: ConsoleState, *args: Any, **kwargs: Any) -> Any:
            try:
                result = await handler(self, *args, **kwargs)
            except AivaxError as error:
                return failed(self, error)
            except Exception as error:
                failed(self, AivaxError(t("Something went wrong. The server's log has the cause.")))
                logger.error("The console handler %s failed", handler.__qualname__, exc_info=error)
                return None
            succeeded(self)
            return result

        return needs(role)(cast(Handler, guarded))

    return decorate


def needs(role: Role) -> Callable[[Handler], Handler]:
    """Opens a handler to `role` and above. The guard refuses a handler without this mark."""

    def mark(handler: Handler) -> Handler:
        handler.__dict__["least_role"] = role
        return handler

    return mark


def loads(role: Role) -> Callable[[Handler], Handler]:
    """`needs`, for the handler that fills a page. An error takes the page's place."""
    return _opened_to(role, lambda state: state._show(), lambda state, error: state._show(t(error.message)))


def saves(role: Role) -> Callable[[Handler], Handler]:
    """`needs`, for the handler that saves a form. An error shows beside its field."""

    def saved(state: ConsoleState) -> None:
        state.outcome = {"id": uuid4().hex, "saved": True}

    return _opened_to(role, saved, lambda state, error: state._refuse_form(error))


def acts(role: Role) -> Callable[[Handler], Handler]:
    """`needs`, for any other handler. An error shows as a toast."""
    return _opened_to(role, lambda _: None, lambda state, error: state._say(t(error.message), "bad"))


class Presses(ConsoleState):
    acknowledged: rx.Field[int] = rx.field(0)

    @rx.event
    @needs(Role.SUPPORT)
    async def acknowledge(self, ticket: int) -> None:
        """Follows a button's own event, and frees the button."""
        self.acknowledged = ticket


def has_role(role: Role) -> rx.Var[bool]:
    """For hiding what the guard would refuse."""
    return rx.Var.create([other.value for other in Role if other.includes(role)]).contains(ConsoleState.role)
