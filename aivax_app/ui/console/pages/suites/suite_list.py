"""The list of test suites, and making, renaming and deleting one."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.evals import runs, suites
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.suites import run_words
from aivax_app.ui.console.pages.suites.suite_frame import SUITE, InSuite, framed, styled
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_NAME = [fields.Text("name", "Name", placeholder="Returns and refunds", blank="")]


class SuiteList(InSuite):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        self.rows = [await _row(one) for one in await suites.list_all()]

    @loads(Role.OPERATOR)
    async def load_new(self) -> None:
        self.form = {"name": ""}

    @saves(Role.OPERATOR)
    async def create(self, submission: dict[str, Any]) -> Any:
        suite = await suites.create(parse(suites.NewSuite, drafts.from_draft(_NAME, submission["values"])))
        return self._leave(f"{paths.TEST_SUITES}/{suite.id}", t("Test suite created"))

    @loads(Role.OPERATOR)
    async def load_settings(self) -> None:
        self.form = {"name": (await self._read_suite()).name}

    @saves(Role.OPERATOR)
    async def rename(self, submission: dict[str, Any]) -> None:
        self.form = {"name": (await self._read_suite()).name}
        typed = drafts.from_draft(_NAME, await collisions.merged(_NAME, submission, self.form))
        await suites.rename(self._parent_id(), typed["name"])
        self.form = {"name": (await self._read_suite()).name}
        self._say(t("Saved"))

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await suites.delete(self._parent_id())
        return self._leave(paths.TEST_SUITES, t("Test suite deleted"))


async def _row(listed: suites.Listed) -> dict[str, str]:
    suite, count = listed
    latest = await runs.list_for(suite.id, 1)
    run = run_words.of(latest[0]) if latest else {"verdict": t("Not run yet"), "tone": "", "tested": ""}
    cases = t("1 case") if count == 1 else t("{count:,} cases", count=count)
    detail = " · ".join(filter(None, [cases, run["tested"]]))
    return run | {"name": suite.name, "detail": detail, "to": f"{paths.TEST_SUITES}/{suite.id}"}


def _entry(row: Any) -> rx.Component:
    when = rx.cond(row["at"], parts.local_time(row["at"]))
    return parts.entry("list-checks", row["name"], row["detail"], when, run_words.badge(row), to=row["to"])


def _list_page() -> rx.Component:
    nothing = parts.empty(
        "list-checks",
        t("No test suites yet"),
        t("Make one here, or press “Add to a test suite” on an answer in a conversation, or on a gap."),
    )
    return styled(
        parts.heading(
            t("Test suites"),
            parts.new_button(t("New suite"), f"{paths.TEST_SUITES}/{paths.NEW}"),
            about=t("Questions with what you expect of each answer. Run them before you publish a change."),
        ),
        parts.listing(SuiteList.rows, _entry, nothing),
    )


def _new_page() -> rx.Component:
    return styled(
        parts.heading(t("New suite"), back=(t("Test suites"), paths.TEST_SUITES)),
        layouts.request_form(_NAME, t("Create"), SuiteList.create),
    )


def _settings_page() -> rx.Component:
    delete = parts.delete_button(
        t("Delete this test suite?"),
        t("Its cases and runs are gone for good."),
        SuiteList.delete,
        InSuite.suite_name,
    )
    form = layouts.settings_form(_NAME, SuiteList.rename)
    return framed("/settings", form, buttons=(delete,))


PAGES = [
    Page(paths.TEST_SUITES, "Test suites", _list_page, SuiteList.load_list, icon="list-checks"),
    Page(f"{paths.TEST_SUITES}/{paths.NEW}", "New suite", _new_page, SuiteList.load_new),
    Page(f"{SUITE}/settings", "Test suite", _settings_page, SuiteList.load_settings),
]
