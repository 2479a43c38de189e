"""Two runs of a suite side by side, with the regressions first."""

import asyncio
from dataclasses import dataclass
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.errors import NotFound
from aivax_app.evals import runs
from aivax_app.evals.reports import Comparison, Summary
from aivax_app.ui.console.components import costs, dates, parts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.suites import result_view, run_words
from aivax_app.ui.console.pages.suites.result_view import Shown
from aivax_app.ui.console.pages.suites.run_results import RUN
from aivax_app.ui.console.pages.suites.suite_frame import PAGE_SIZE, InSuite, back, styled
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads


@dataclass(frozen=True)
class Pair:
    id: str
    name: str
    is_edited: bool
    sides: list[Shown]


@dataclass(frozen=True)
class Changes:
    title: str
    about: str
    count: int
    is_open: bool
    rows: list[Pair]


class RunComparison(InSuite):
    other: rx.Field[str] = rx.field("")
    others: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    headline: rx.Field[str] = rx.field("")
    sides: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    groups: rx.Field[list[Changes]] = rx.field(default_factory=list)
    hidden_count: rx.Field[int] = rx.field(0)
    _limit: int = PAGE_SIZE

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self._limit = PAGE_SIZE
        await self._read(self.router.url.query_parameters.get("with", ""))

    @acts(Role.OPERATOR)
    async def choose(self, run_id: str) -> Any:
        await self._read(run_id)
        return rx.redirect(f"{self._path()}?with={self.other}", replace=True)

    @acts(Role.OPERATOR)
    async def more(self) -> None:
        self._limit += PAGE_SIZE
        await self._read(self.other)

    async def _read(self, other_id: str) -> None:
        """With no other run named, it takes the one before. The earlier run is always on the left."""
        suite = await self._read_suite()
        run = await runs.find("".join(self._path().split("/")[5:6]), suite.id)
        others = [one for one in await runs.list_for(suite.id) if one.id != run.id]
        if not others:
            raise NotFound(t("This suite has no other run to compare with."))
        previous = next((one.id for one in others if one.id < run.id), others[-1].id)
        self.other = (await runs.find(other_id or previous, suite.id)).id
        self.others = [{"value": one.id, "label": _label(one)} for one in others]
        found, limit = await runs.compare(*sorted((self.other, run.id))), self._limit
        self.headline = t(
            "Worse: {worse:,} · Better: {better:,}", worse=found.regressions, better=found.fixes
        )
        self.sides = [_side(t("Before"), found.before), _side(t("After"), found.after)]
        self.groups = groups = await asyncio.to_thread(_groups, found, limit)
        self.hidden_count = sum(one.count - len(one.rows) for one in groups)


def _label(run: Summary) -> str:
    words = run_words.of(run)
    return f"{dates.day_and_time(run.created_at)} · {words['tested']} · {words['verdict']}"


def _side(label: str, run: Summary) -> dict[str, str]:
    return run_words.of(run) | {"label": label, "cost": "" if run.cost is None else costs.money(run.cost)}


def _groups(found: Comparison, limit: int) -> list[Changes]:
    wordings = {
        "regressed": (t("Regressions"), t("These passed before, and fail now.")),
        "errored": (t("Errors"), t("One of the runs could not judge these, so they cannot be compared.")),
        "fixed": (t("Fixed"), t("These failed before, and pass now.")),
        "stillFailing": (t("Failing in both"), ""),
        "added": (t("Only in the later run"), ""),
        "removed": (t("Only in the earlier run"), ""),
        "pending": (t("Not run in one of them"), ""),
        "same": (t("Passing in both"), ""),
    }
    groups = []
    for change, (title, about) in wordings.items():
        if items := [one for one in found.items if one.change == change]:
            rows = [
                Pair(
                    one.case_id, one.name, one.edited, [result_view.of(one.before), result_view.of(one.after)]
                )
                for one in items[:limit]
            ]
            groups.append(Changes(title, about, len(items), change == "regressed", rows))
            limit -= len(rows)
    return groups


def _half(shown: Any, index: Any) -> rx.Component:
    label = rx.el.p(rx.cond(index == 0, t("Before"), t("After")), class_name="try-label")
    heading = rx.el.div(label, rx.cond(shown.id, result_view.badges(shown)), class_name="spread")
    absent = parts.muted(t("This run did not have the case."))
    return rx.el.div(heading, rx.cond(shown.id, result_view.tries(shown), absent))


def _pair(row: Any, is_open: Any) -> rx.Component:
    is_unsteady = (row.sides[0].unsteady != "") | (row.sides[1].unsteady != "")
    marks = parts.actions(
        rx.cond(is_unsteady, parts.badge(t("Unsteady"), "warn")),
        rx.cond(row.is_edited, parts.badge(t("The case was edited"), "warn")),
    )
    halves = rx.el.div(rx.foreach(row.sides, _half), class_name="halves")
    return result_view.folded(row.name, marks, halves, is_open=is_open, key=row.id)


def _group(group: Any) -> rx.Component:
    rows = rx.foreach(group.rows, lambda row: _pair(row, group.is_open))
    return rx.cond(group.rows.length() > 0, result_view.group(group.title, group.count, group.about, rows))


def _run(side: Any) -> rx.Component:
    return rx.el.div(
        rx.el.div(rx.el.p(side["label"], class_name="try-label"), run_words.badge(side), class_name="spread"),
        parts.link(side["tested"], to=side["to"], class_name="linked"),
        parts.muted(parts.local_time(side["at"]), rx.cond(side["cost"], rx.fragment(" · ", side["cost"]))),
    )


def _page() -> rx.Component:
    choice = rx.el.select(
        rx.foreach(RunComparison.others, lambda one: rx.el.option(one["label"], value=one["value"])),
        value=RunComparison.other,
        on_change=RunComparison.choose,
    )
    more = parts.button(t("Show more ({count})", count=RunComparison.hidden_count), RunComparison.more)
    return styled(
        parts.heading(
            t("Two runs compared"),
            rx.el.label(t("Compare with"), choice, class_name="other-run"),
            about=RunComparison.headline,
            back=back(),
        ),
        rx.el.div(rx.foreach(RunComparison.sides, _run), class_name="card halves both"),
        rx.foreach(RunComparison.groups, _group),
        rx.cond(RunComparison.hidden_count > 0, parts.actions(more)),
    )


PAGES = [Page(f"{RUN}/comparison", "Two runs compared", _page, RunComparison.load)]
