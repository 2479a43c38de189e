"""Where to start, how things are going, and which answers need a look."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.errors import InvalidInput
from aivax_app.store import values
from aivax_app.transcripts import statistics
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import reader_zone, t
from aivax_app.ui.console.pages.gateway.built_in_model import model_status
from aivax_app.ui.console.pages.overview import home_charts, home_checklist, home_usage
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, has_role, loads
from aivax_app.ui.markdown import plain_line

_PERIODS = (7, 30, 90)


class Home(ConsoleState):
    steps: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    steps_done: rx.Field[int] = rx.field(0)
    period: rx.Field[int] = rx.field(30)
    days: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    totals: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    worst: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    usage: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self.steps = await home_checklist.steps(Role(self.role))
        self.steps_done = sum(step["done"] for step in self.steps)
        await self._count()

    @acts(Role.SUPPORT)
    async def choose_period(self, days: int) -> None:
        if days not in _PERIODS:
            raise InvalidInput("Choose 7, 30 or 90 days.")
        self.period = int(days)
        await self._count()

    @acts(Role.OPERATOR)
    async def hide_checklist(self) -> None:
        await values.put(home_checklist.HIDDEN, "yes")
        self.steps = []

    async def _count(self) -> None:
        overview = await statistics.overview(self.period, reader_zone())
        self.days = [{"date": day.date.isoformat()} | home_charts.figures([day]) for day in overview.days]
        self.totals = home_charts.figures(overview.days)
        self.usage = await home_usage.rows(self.period) if self._can(Role.OPERATOR) else []
        self.worst = [
            {
                "answer": plain_line(answer.excerpt) or t("An answer without text"),
                "comment": f"“{answer.comment}”" if answer.comment else t("No comment"),
                "at": answer.given_at.isoformat(),
                "to": f"{paths.CONVERSATIONS}/{answer.conversation_id}#{answer.message_id}",
            }
            for answer in overview.worst
        ]


def _periods() -> rx.Component:
    buttons = (
        rx.el.button(
            t("{count} days", count=days),
            type="button",
            class_name="button",
            on_click=Home.choose_period(days),
            custom_attrs={"aria-pressed": Home.period == days},
        )
        for days in _PERIODS
    )
    return rx.el.div(*buttons, class_name="periods", role="group", aria_label=t("Period"))


def _worst() -> rx.Component:
    every = parts.link_button(t("See all"), f"{paths.CONVERSATIONS}?feedback=down")
    return rx.el.section(
        rx.el.div(
            rx.el.h2(t("Worst-rated answers")),
            rx.cond(Home.worst.length() > 0, every),
            class_name="home-section",
        ),
        parts.listing(
            Home.worst,
            lambda row: parts.entry(
                "thumbs-down", row["answer"], row["comment"], parts.local_time(row["at"]), to=row["to"]
            ),
            parts.empty(
                "thumbs-up",
                t("No thumbs down in this period"),
                t("An answer that a visitor rates down appears here, with their comment."),
            ),
        ),
        class_name="stack worst",
    )


def _page() -> rx.Component:
    return parts.stack(
        parts.heading(t("Home")),
        rx.cond(has_role(Role.OPERATOR), model_status(only_when_unready=True)),
        home_checklist.checklist(Home.steps, Home.steps_done, Home.hide_checklist),
        rx.el.div(rx.el.h2(t("Activity")), _periods(), class_name="home-section"),
        home_charts.charts(Home.days, Home.totals),
        _worst(),
        home_usage.usage(Home.usage),
    )


PAGES = [Page(paths.HOME, "Home", _page, Home.load, icon="house")]
