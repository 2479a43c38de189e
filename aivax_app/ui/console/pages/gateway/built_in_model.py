"""The built-in model's status, wherever staff may be waiting for it."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.providers.local import chat_model
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState, acts


class BuiltInModel(ConsoleState):
    status: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)

    def _read(self) -> None:
        status = chat_model.status
        self.status = {"phase": status.phase, "text": t(status.describe()), "percent": status.percent}

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        self._read()

    @acts(Role.OPERATOR)
    async def start(self) -> None:
        chat_model.start()
        self._read()


def model_status(*, only_when_unready: bool = False) -> rx.Component:
    status = BuiltInModel.status
    text = rx.el.p(status["text"])
    start = parts.actions(parts.button(t("Start it now"), BuiltInModel.start))
    progress = rx.cond(
        status["percent"], rx.el.progress(value=status["percent"].to(int), max=100, aria_label=t("Download"))
    )
    return rx.fragment(
        browser.Poll.create(seconds=2, on_tick=BuiltInModel.refresh.temporal),
        rx.match(
            status["phase"],
            ("downloading", "converting", "loading", parts.callout(text, progress, tone="warn")),
            ("failed", parts.callout(text, start, tone="bad")),
            ("ready", rx.fragment() if only_when_unready else parts.callout(text, tone="good")),
            ("idle", rx.fragment() if only_when_unready else parts.callout(text, start)),
            rx.fragment(),
        ),
    )
