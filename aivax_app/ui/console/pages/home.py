"""Where to start, and what happened last."""

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.logs import reading
from aivax_app.ui.console import parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.built_in_model import model_status
from aivax_app.ui.console.pages.conversations import conversation_list, summary
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, has_role, loads


class Home(ConsoleState):
    recent: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @rx.event
    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self.recent = [summary(conversation) for conversation in await reading.latest(6)]


def _page() -> rx.Component:
    onward = parts.icon("chevron-right")
    steps = rx.el.ul(
        parts.entry(
            "cpu",
            t("Teach your assistant"),
            t("Choose a model and write its instructions."),
            onward,
            to=paths.GATEWAYS,
        ),
        parts.entry(
            "app-window",
            t("Put it on your site"),
            t("Style the widget and copy its snippet."),
            onward,
            to=paths.CLIENTS,
        ),
        class_name="card list",
    )
    return parts.stack(
        parts.heading(t("Home")),
        rx.cond(has_role(Role.OPERATOR), parts.stack(model_status(only_when_unready=True), steps)),
        rx.el.h2(t("Latest conversations")),
        conversation_list(Home.recent),
    )


PAGES = [Page(paths.HOME, "Home", _page, Home.load, icon="house")]
