"""The gaps of a period, the one that most people asked about first."""

from typing import Any

import reflex as rx

from aivax_app.insights.gaps import gaps
from aivax_app.insights.gaps.tables import State
from aivax_app.insights.scope import Scope
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts, refresh_notice, sample_notice, scope_filter
from aivax_app.ui.console.components.grouped_list import GroupedList
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gaps import gap_words
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState

_STATES: dict[str, State] = {state: state for state in gaps.IN_STATE}


class GapList(GroupedList, ConsoleState):
    # The page's address with its filter, and which of the three lists it shows.
    address: rx.Field[str] = rx.field("")
    listed: rx.Field[str] = rx.field("")

    async def _rank(self, scope: Scope, limit: int) -> None:
        state = _STATES.get(self.router.url.query_parameters.get("state", ""), "open")
        page = await gaps.ranked(scope, limit, state)
        self._put(
            rows=[_row(found, scope) for found in page],
            has_more=page.has_more,
            address=scope_filter.address(paths.GAPS, scope),
            listed=state,
        )


def _row(found: gaps.Ranked, scope: Scope) -> dict[str, str]:
    before = t("{value} in the {count} days before", value=found.people_before, count=scope.days)
    return gap_words.badge(found.gap) | {
        "title": gap_words.title(found),
        "about": f"{found.gateway_name} · {before}",
        "at": found.last_asked_at.isoformat(),
        "to": scope_filter.address(f"{paths.GAPS}/{found.id}", scope),
    }


def _entry(row: Any) -> rx.Component:
    trailing = parts.badge(row["badge"], row["tone"]), parts.local_time(row["at"])
    return parts.entry("puzzle", row["title"], row["about"], *trailing, to=row["to"])


def _tab(state: State, label: str) -> rx.Component:
    current = {"aria-current": rx.cond(GapList.listed == state, "page", "false")}
    return parts.link(label, to=f"{GapList.address}&state={state}", custom_attrs=current)


def _none() -> rx.Component:
    closed = t("A gap closes when its questions find its answer.")
    dismissed = t("Dismiss a gap that needs no answer, and it is kept here.")
    still_open = t("Questions with no answer, or a thumbs down, are grouped here.")
    return rx.fragment(
        rx.match(
            GapList.listed,
            ("closed", parts.empty("puzzle", t("No closed gaps"), closed)),
            ("dismissed", parts.empty("puzzle", t("No dismissed gaps"), dismissed)),
            parts.empty("circle-check", t("No open gaps"), still_open),
        )
    )


def _page() -> rx.Component:
    tabs = (
        _tab("open", t("To answer")),
        _tab("closed", t("Closed gaps")),
        _tab("dismissed", t("Dismissed gaps")),
    )
    notice = refresh_notice.view(GapList.notice, GapList.refresh, GapList.group_now)
    is_working = GapList.notice["kind"] == "working"
    return gap_words.Styled.create(
        parts.heading(t("Gaps"), about=t("What people asked without getting a good answer.")),
        scope_filter.picker(GapList.choices),
        sample_notice.view(GapList.has_samples),
        rx.el.nav(*tabs, aria_label=t("Gaps"), class_name="subpages"),
        rx.cond(is_working, rx.fragment(), notice),
        parts.listing(GapList.rows, _entry, rx.fragment(rx.cond(GapList.notice["kind"] == "", _none()))),
        rx.cond(GapList.has_more, parts.actions(parts.button(t("Show more"), GapList.show_more))),
        rx.cond(is_working, notice),
        class_name="stack gaps",
    )


PAGES = [Page(paths.GAPS, "Gaps", _page, GapList.load, icon="puzzle")]
