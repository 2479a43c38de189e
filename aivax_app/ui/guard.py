"""Any socket can ask Reflex to run any handler, so every event is refused unless a rule allows it."""

import reflex as rx
from reflex.event import Event
from reflex.state import StateUpdate

from aivax_app.ui import Area
from aivax_app.ui.reflex_compat import events, intake
from aivax_app.ui.reflex_compat.dormant_states import is_dormant


class Guard(rx.Middleware):
    def __init__(self, areas: dict[str, Area]) -> None:
        """`areas` is keyed by package name: a State class belongs to the package that defines it."""
        self._areas = areas

    async def preprocess(self, app: rx.App, state: rx.State, event: Event) -> StateUpdate | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        areas = self._areas_to_ask(state, event)
        for area in areas:
            if not await area.allows(state, event):
                return StateUpdate()
        return None if areas and intake.names_its_arguments(event) else StateUpdate()

    def _areas_to_ask(self, state: rx.State, event: Event) -> list[Area]:
        if events.is_framework_event(event):
            # `vars` sets the vars that are stored in the browser, and no State has any.
            if event.payload.get("vars") or not intake.has_declared_types(event):
                return []
            # Skip an area whose States were never created: it has no data, and asking would create them.
            return [area for package, area in self._areas.items() if not is_dormant(state, package)]
        # Every State inherits this handler, which would let a socket write its vars.
        if event.name.endswith(".setvar"):
            return []
        module = events.state_of(event).__module__
        return [area for package, area in self._areas.items() if f"{module}.".startswith(f"{package}.")]
