"""How conversations ended before and after each revision of a gateway."""

from typing import Any

import reflex as rx

from aivax_app.insights import revision_outcomes
from aivax_app.insights.revision_outcomes import RevisionOutcomes
from aivax_app.transcripts.tables import OUTCOMES, Outcome
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import outcome_view, parts
from aivax_app.ui.console.language import t

_SETTLED: list[Outcome] = [outcome for outcome in OUTCOMES if outcome != "open"]
# Under this many conversations, a share moves by more than three points with each one.
_FEW = 30


async def of(gateway_id: str) -> dict[int, dict[str, Any]]:
    """By revision: its outcomes, after those of the last earlier revision that had conversations."""
    newest_first = await revision_outcomes.of(gateway_id)
    found: dict[int, dict[str, Any]] = {}
    for after, before in zip(newest_first, [*newest_first[1:], None], strict=True):
        sides = [(t("Before"), before), (t("After"), after)] if before else [(t("While live"), after)]
        if any(side.conversations for _, side in sides):
            is_thin = before and min(before.settled, after.settled) < _FEW
            found[after.revision] = {
                "sides": [_side(name, side) for name, side in sides],
                "caution": t("Too few conversations to tell a change from chance.") if is_thin else "",
            }
    return found


def _side(name: str, side: RevisionOutcomes) -> dict[str, Any]:
    def cell(outcome: Outcome) -> dict[str, str]:
        share = side.share(outcome)
        return {
            "label": outcome_view.labels()[outcome],
            "figure": "\N{EN DASH}" if share is None else f"{share:.0%}",
            "count": t("{count:,} of {total:,}", count=side.outcomes[outcome], total=side.settled),
            "to": f"{paths.CONVERSATIONS}?{side.log_query(outcome)}",
        }

    everything = {
        "label": t("Conversations"),
        "figure": t("{count:,}", count=side.conversations),
        "count": t("{count:,} open", count=side.outcomes["open"]),
        "to": f"{paths.CONVERSATIONS}?{side.log_query()}",
    }
    revision = t("Revision {number}", number=side.revision)
    return {"name": name, "revision": revision, "cells": [everything, *map(cell, _SETTLED)]}


def table(comparison: Any) -> rx.Component:
    def cell(one: Any) -> rx.Component:
        figures = parts.link(rx.el.b(one["figure"]), parts.muted(one["count"]), to=one["to"])
        return rx.el.td(figures, custom_attrs={"data-label": one["label"]})

    def side(row: Any) -> rx.Component:
        name = rx.el.th(row["name"], parts.muted(row["revision"]), scope="row")
        return rx.el.tr(name, rx.foreach(row["cells"].to(list[dict[str, str]]), cell))

    titles = [t("Conversations"), *(outcome_view.labels()[outcome] for outcome in _SETTLED)]
    grid = rx.el.table(
        rx.el.thead(rx.el.tr(rx.el.td(), *(rx.el.th(title, scope="col") for title in titles))),
        rx.el.tbody(rx.foreach(comparison["sides"].to(list[dict[str, Any]]), side)),
    )
    caution = rx.cond(comparison["caution"], rx.el.p(comparison["caution"], class_name="note"))
    return rx.cond(comparison["sides"], rx.el.div(rx.el.div(grid), caution, class_name="before-after"))


def legend() -> rx.Component:
    counting = t(
        "A conversation counts under the revision of its last answer, and in shares once it goes quiet."
    )
    return rx.el.div(rx.el.p(counting, class_name="note"), outcome_view.legend())
