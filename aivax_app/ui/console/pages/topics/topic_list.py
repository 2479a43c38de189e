"""The topics of a period, the largest first. Each figure opens its conversations."""

from dataclasses import replace
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.insights import topics
from aivax_app.insights.scope import Scope
from aivax_app.transcripts.tables import OUTCOMES
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import (
    costs,
    outcome_view,
    parts,
    refresh_notice,
    sample_notice,
    scope_filter,
)
from aivax_app.ui.console.components.grouped_list import GroupedList
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.overview.home_lead import log_address
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, has_role


class Styled(rx.el.Div):
    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/topics/topics.css"}


class TopicList(GroupedList, ConsoleState):
    left_out: rx.Field[str] = rx.field("")

    async def _rank(self, scope: Scope, limit: int) -> None:
        found, others = await topics.ranked(scope), await topics.count_without_topic(scope)
        left_out = t(
            "Conversations with no topic: {count:,}. They asked nothing, are like no other, or are too new.",
            count=others,
        )
        self._put(
            rows=[_row(topic, scope) for topic in found[:limit]],
            has_more=len(found) > limit,
            left_out=left_out if found and others else "",
        )


def _row(topic: topics.Ranked, scope: Scope) -> dict[str, str]:
    summary, own = topic.summary, replace(scope, topic=topic.id)
    change = round((topic.count / topic.previous_count - 1) * 100) if topic.previous_count else None
    shares = {one: summary.share(one) for one in ("confirmed", "assumed")}
    cost = costs.money(summary.cost, is_partial=summary.unpriced_calls > 0)
    return {
        "name": topic.name,
        "to": scope_filter.address(f"{paths.TOPICS}/{topic.id}", scope),
        "log": log_address(own),
        "count": t("{count:,}", count=topic.count),
        "change": t("New") if change is None else f"{change:+}%".replace("-", "\N{MINUS SIGN}"),
        "before": t("{count:,} before", count=topic.previous_count),
        "before_log": log_address(own.previous()),
        **{f"{one}_count": str(count) for one, count in summary.outcomes.items()},
        **{one: "" if share is None else f"{round(share * 100)}%" for one, share in shares.items()},
        "up": t("{count:,}", count=topic.rated_up),
        "down": t("{count:,}", count=topic.rated_down),
        "cost": cost,
    }


def _outcomes(row: Any) -> rx.Component:
    labels = outcome_view.labels()

    def slice_of(outcome: str) -> rx.Component:
        look = {"flexGrow": row[f"{outcome}_count"], "background": outcome_view.colour(outcome)}
        title = f"{labels[outcome]}: {row[f'{outcome}_count']}"
        return rx.el.i(title=title, custom_attrs={"style": look})

    def share(outcome: str) -> rx.Component:
        return parts.link(labels[outcome], " ", row[outcome], to=f"{row['log']}&outcome={outcome}")

    return rx.el.td(
        rx.el.div(*map(slice_of, OUTCOMES), aria_hidden="true", class_name="outcome-bar"),
        rx.el.p(rx.cond(row["assumed"], rx.fragment(share("confirmed"), share("assumed")), labels["open"])),
        class_name="outcomes",
    )


def _line(row: Any) -> rx.Component:
    def thumb(rating: str, label: str) -> rx.Component:
        named = {"title": label, "aria_label": f"{label}: {row[rating]}"}
        to = f"{row['log']}&feedback={rating}"
        return parts.link(parts.icon(f"thumbs-{rating}"), row[rating], to=to, **named)

    return rx.el.tr(
        rx.el.th(parts.link(row["name"], to=row["to"], dir="auto"), scope="row"),
        rx.el.td(parts.link(row["count"], to=row["log"]), class_name="count"),
        rx.el.td(
            parts.badge(row["change"]), parts.link(row["before"], to=row["before_log"]), class_name="trend"
        ),
        _outcomes(row),
        rx.el.td(thumb("up", t("Thumbs up")), thumb("down", t("Thumbs down")), class_name="ratings"),
        rx.el.td(row["cost"], class_name="cost"),
    )


def _table() -> rx.Component:
    columns = t("Topic"), t("Conversations"), t("Trend"), t("Outcomes"), t("Feedback"), t("Cost")
    table = rx.el.table(
        rx.el.thead(rx.el.tr(*(rx.el.th(column, scope="col") for column in columns))),
        rx.el.tbody(rx.foreach(TopicList.rows, _line)),
    )
    return rx.fragment(
        rx.el.div(table, class_name="card topic-table"),
        rx.cond(TopicList.has_more, parts.actions(parts.button(t("Show more"), TopicList.show_more))),
        rx.cond(TopicList.left_out, parts.muted(TopicList.left_out)),
        outcome_view.legend(),
    )


def _page() -> rx.Component:
    none = parts.empty(
        "shapes",
        t("No topics in this period"),
        t("A topic appears once a few people ask about the same thing."),
    )
    naming = rx.cond(has_role(Role.OPERATOR), parts.link_button(t("Naming of topics"), paths.TOPIC_NAMING))
    return Styled.create(
        parts.heading(t("Topics"), naming, about=t("What people ask about, grouped by meaning.")),
        scope_filter.picker(TopicList.choices),
        sample_notice.view(TopicList.has_samples),
        refresh_notice.view(TopicList.notice, TopicList.refresh, TopicList.group_now),
        rx.cond(TopicList.rows.length() > 0, _table(), rx.cond(TopicList.notice["kind"] == "", none)),
        class_name="stack topics",
    )


PAGES = [Page(paths.TOPICS, "Topics", _page, TopicList.load, icon="shapes")]
