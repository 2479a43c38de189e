"""A suite: its cases, the form that runs it, and its runs so far."""

import asyncio
from datetime import datetime
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.core.errors import NotFound
from aivax_app.core.wire import parse
from aivax_app.evals import runs, suites
from aivax_app.evals.tables import Case
from aivax_app.gateway import gateways
from aivax_app.transcripts import transcripts
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, expectation_words, parts
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.suites import run_words
from aivax_app.ui.console.pages.suites.suite_frame import (
    PAGE_SIZE,
    SUITE,
    InSuite,
    framed,
    inside,
    options,
    require,
)
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_GLIMPSE_LENGTH = 200


class SuiteCases(InSuite):
    cases: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    hidden_count: rx.Field[int] = rx.field(0)
    history: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    gateway_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    judge_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    client_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    _limit: int = PAGE_SIZE
    # The judge of the last run from this tab, since runs compare best under one judge.
    _judge_id: str | None = None
    is_running: rx.Field[bool] = rx.field(False)
    # Erasure changes the count of cases, and not the time of the last edit.
    _listed: tuple[datetime, int] | None = None

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        if not self._is_returning():
            self._limit = PAGE_SIZE
        cases, every = await self._list_cases(), await gateways.list_all()
        await self._list_runs()
        self.gateway_options, self.judge_options = options(every), options(every, t("The one under test"))
        self.client_options = options(await chat_clients.list_all(), t("None"))
        ids, asked = [one.id for one in every], self.router.url.query_parameters.get("gateway")
        likely = [asked, *await _likely_gateways(self._parent_id(), cases), *reversed(ids)]
        gateway_id = next((one for one in likely if one in ids), "")
        usual = {
            "target": "draft",
            "repeats": 1,
            "judgeGatewayId": self._judge_id if self._judge_id in ids else None,
        }
        self.form = drafts.to_draft(_RUN, usual | {"aiGatewayId": gateway_id})

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        if not self._is_shown():
            return
        try:
            now = {one.id: (one.updated_at, count) for one, count in await suites.list_all()}
            if now.get(self._parent_id()) != self._listed:
                await self._list_cases()
            await self._list_runs()
        except NotFound as error:
            self._show(t(error.message))

    @acts(Role.OPERATOR)
    async def more(self) -> None:
        self._limit += 4 * PAGE_SIZE
        await self._list_cases()

    @saves(Role.OPERATOR)
    async def run(self, submission: dict[str, Any]) -> Any:
        typed = drafts.from_draft(_RUN, submission["values"])
        require(typed, "aiGatewayId", t("Choose a gateway."))
        typed["draft"] = typed.pop("target") == "draft"
        run = await runs.start(self._parent_id(), parse(runs.NewRun, typed))
        self._judge_id = typed["judgeGatewayId"]
        return rx.redirect(f"{self._path()}/runs/{run.id}")

    async def _list_cases(self) -> list[Case]:
        suite = await self._read_suite()
        cases = await suites.cases_of(suite.id)
        shown = cases[: self._limit]
        self.cases = await asyncio.to_thread(lambda: [_row(case) for case in shown])
        self.hidden_count, self._listed = len(cases) - len(shown), (suite.updated_at, len(cases))
        return cases

    async def _list_runs(self) -> None:
        listed = await runs.list_for(self._parent_id())
        is_running = any(run.state == "running" for run in listed)
        self._put(history=[run_words.of(run) for run in listed], is_running=is_running)


async def _likely_gateways(suite_id: str, cases: list[Case]) -> list[str]:
    """That of the latest run, or else the one that gave the answer which the newest case quotes."""
    if latest := await runs.list_for(suite_id, 1):
        return [latest[0].ai_gateway_id]
    quoted = [case.conversation_id for case in cases if case.conversation_id]
    return [(await transcripts.transcript(one)).conversation.gateway_id for one in quoted[-1:]]


def _row(case: Case) -> dict[str, str]:
    definition = case.definition
    expected = expectation_words.every(definition.expect, has_goal=bool(definition.goal))
    kind = t("Goal") if definition.goal else t("Conversation") if len(definition.opening) > 1 else ""
    return {
        "to": f"{paths.TEST_SUITES}/{case.suite_id}/cases/{case.id}",
        "name": definition.title,
        "expects": " · ".join(expected)[:_GLIMPSE_LENGTH],
        "kind": kind,
    }


_RUN = [
    fields.Choice("aiGatewayId", "Gateway", options=SuiteCases.gateway_options),
    fields.Choice(
        "target",
        "Version",
        options={"draft": "The draft, if it has one", "live": "The live one, which visitors get"},
    ),
    fields.Integer(
        "repeats", "Tries for each case", "Several show which cases are unsteady.", half=False, blank=1
    ),
    fields.Choice("judgeGatewayId", "Judge", options=SuiteCases.judge_options),
    fields.Choice(
        "chatClientId",
        "Chat client",
        "Gives its tools, such as hand-off, to cases that name none.",
        options=SuiteCases.client_options,
    ),
]


def _case(row: Any) -> rx.Component:
    kind = rx.cond(row["kind"], parts.badge(row["kind"]))
    return parts.entry("message-square-text", row["name"], row["expects"], kind, to=row["to"])


def _run(row: Any) -> rx.Component:
    about = rx.el.p(parts.local_time(row["at"]), class_name="name"), parts.muted(row["tested"])
    content = rx.el.div(*about, class_name="about"), run_words.badge(row)
    return rx.el.li(parts.link(*content, to=row["to"], class_name="entry"))


def _run_form() -> rx.Component:
    seldom = rx.el.details(
        rx.el.summary(t("Judge and chat client")),
        layouts.field_grid(_RUN[3:]),
        open=SuiteCases.form["judgeGatewayId"].to(str) != "",
    )
    return layouts.request_form(
        _RUN[:3],
        t("Run"),
        SuiteCases.run,
        rx.el.div(
            rx.el.h2(t("Run this suite")),
            parts.muted(t("No tool acts, and nothing goes in the log. Calls to models cost as usual.")),
        ),
        below=[seldom],
    )


def _page() -> rx.Component:
    nothing = parts.empty(
        "message-square-text",
        t("No cases yet"),
        t("Write one, or press “Add to a test suite” on an answer in a conversation, or on a gap."),
        parts.actions(
            parts.link_button(t("Import a spreadsheet"), inside("/spreadsheet")),
            parts.link_button(t("Draft with a model"), inside("/drafts")),
        ),
    )
    more = parts.button(t("Show more ({count})", count=SuiteCases.hidden_count), SuiteCases.more)
    listed = parts.stack(
        rx.el.h2(t("Cases"), class_name="cases-title"),
        parts.listing(SuiteCases.cases, _case, nothing),
        rx.cond(SuiteCases.hidden_count > 0, parts.actions(more)),
    )
    history = (
        rx.el.h2(t("Runs")),
        rx.el.ul(rx.foreach(SuiteCases.history, _run), class_name="card list runs", tab_index=0),
    )
    has_cases, has_runs = SuiteCases.cases.length() > 0, SuiteCases.history.length() > 0
    aside = parts.stack(rx.cond(has_cases, _run_form()), rx.cond(has_runs, rx.fragment(*history)))
    return framed(
        "",
        rx.cond(has_cases | has_runs, rx.el.div(listed, aside, class_name="split"), nothing),
        browser.Poll.create(
            seconds=rx.cond(SuiteCases.is_running, 3, 20), on_tick=SuiteCases.refresh.temporal
        ),
        buttons=(parts.new_button(t("New case"), inside(f"/cases/{paths.NEW}")),),
    )


PAGES = [Page(SUITE, "Test suite", _page, SuiteCases.load)]
