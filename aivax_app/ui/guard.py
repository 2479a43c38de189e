"""Any socket can ask Reflex to run any handler, so every event is refused unless a rule allows it."""

import reflex as rx
from reflex.event import Event
from reflex.state import StateUpdate
from reflex_base.registry import RegistrationContext

from aivax_app.ui import Area, is_framework_event
from aivax_app.ui.reflex_compat import intake
from aivax_app.ui.reflex_compat.dormant_states import is_dormant


class Guard(rx.Middleware):
    def __init__(self, areas: dict[str, Area]) -> None:
        """`areas` is keyed by package name: a State class belongs to the package that defines it."""
        self._areas = areas

    async def preprocess(self, app: rx.App, state: rx.State, event: Event) -> StateUpdate | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        judges = self._judges(state, event)
        for area in judges:
            if not await area.allows(state, event):
                return StateUpdate()
        return None if judges and intake.names_its_arguments(event) else StateUpdate()

    def _judges(self, state: rx.State, event: Event) -> list[Area]:
        if is_framework_event(event):
            # These would be vars kept in the browser, and no State has any.
            if event.payload.get("vars") or not intake.has_declared_types(event):
                return []
            # A dormant area holds nothing that hydration could give away, and asking would wake it.
            return [area for package, area in self._areas.items() if not is_dormant(state, package)]
        # Every State inherits this handler, which would let a socket write its vars.
        if event.name.endswith(".setvar"):
            return []
        module = RegistrationContext.get().event_handlers[event.name].states[0].__module__
        return [area for package, area in self._areas.items() if f"{module}.".startswith(f"{package}.")]
