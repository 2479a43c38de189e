"""The four figures that Home leads with, each against the period before."""

from typing import Any

import reflex as rx

from aivax_app.insights.scope import Scope
from aivax_app.insights.summary import Summary
from aivax_app.transcripts.tables import Outcome
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import costs, outcome_view, parts
from aivax_app.ui.console.language import t

_UNKNOWN = "\N{EN DASH}"
_LONGEST_FIGURE = len("US$ 0,0026")


def log_address(scope: Scope, **narrower: object) -> str:
    return f"{paths.CONVERSATIONS}?{scope.log_query(**narrower)}"


def tiles(scope: Scope, current: Summary, earlier: Summary) -> list[dict[str, str]]:
    def tile(title: str, about: str, value: str, before: str, **narrower: object) -> dict[str, str]:
        was = t("{value} in the {count} days before", value=before, count=scope.days)
        return {
            "title": title,
            "about": about,
            "value": value,
            "to": log_address(scope, **narrower),
            "before": was if earlier.conversations else t("No conversations in the period before"),
            "before_to": log_address(scope.previous(), **narrower),
        }

    def resolution(outcome: Outcome, title: str) -> dict[str, str]:
        share, share_before = current.share(outcome), earlier.share(outcome)
        about = outcome_view.definitions()[outcome]
        detail = t(
            "{count:,} of {total:,} that ended", count=current.outcomes[outcome], total=current.settled
        )
        # A fall in assumed resolutions may be a rise in confirmed ones, so only the latter is coloured.
        change = _points(share, share_before, better=int(outcome == "confirmed"))
        shown = tile(title, about, _percent(share), _percent(share_before), outcome=outcome)
        return shown | change | {"detail": detail}

    cost = tile(t("Cost per conversation"), _about_cost(current), _cost(current), _cost(earlier))
    is_comparable = not (current.unpriced_calls or earlier.unpriced_calls)
    cost |= _ratio(
        current.cost_per_conversation, earlier.cost_per_conversation if is_comparable else None, -1
    )
    total = costs.money(current.cost, is_partial=current.unpriced_calls > 0)
    cost["detail"] = "" if current.cost is None else t("{amount} in all", amount=total)

    counts = (t("{count:,}", count=one.conversations) for one in (current, earlier))
    volume = tile(t("Conversations"), t("Those that began in this period, and were logged."), *counts)
    volume |= _ratio(current.conversations, earlier.conversations, 0)
    volume["detail"] = t("{count:,} still open", count=current.outcomes["open"])
    return [
        resolution("confirmed", t("Confirmed resolved")),
        resolution("assumed", t("Assumed resolved")),
        cost,
        volume,
    ]


def _percent(share: float | None) -> str:
    return _UNKNOWN if share is None else f"{round(share * 100)}%"


def _cost(summary: Summary) -> str:
    if not summary.conversations:
        return _UNKNOWN
    return costs.money(summary.cost_per_conversation, is_partial=summary.unpriced_calls > 0)


def _about_cost(summary: Summary) -> str:
    if summary.conversations and summary.cost is None:
        return t("No answer has a known price. Enter your model's prices in its gateway.")
    if summary.priced_conversations < summary.conversations:
        return t(
            "The mean of the {count:,} conversations whose cost is known, in US dollars.",
            count=summary.priced_conversations,
        )
    return t("What the calls to models cost, on average, in US dollars.")


def _points(share: float | None, before: float | None, better: int) -> dict[str, str]:
    if share is None or before is None:
        return _change(0, "", 0)
    points = round(share * 100) - round(before * 100)
    return _change(points, t("{count:+} pt" if abs(points) == 1 else "{count:+} pts", count=points), better)


def _ratio(value: float | None, before: float | None, better: int) -> dict[str, str]:
    if value is None or not before:
        return _change(0, "", 0)
    percent = round((value / before - 1) * 100)
    return _change(percent, f"{percent:+}%", better)


def _change(amount: int, text: str, better: int) -> dict[str, str]:
    """`better` is 1 if a rise is good, -1 if a fall is, and 0 if neither is."""
    tone = "good" if amount * better > 0 else "bad" if amount * better < 0 else ""
    return {"change": text.replace("-", "\N{MINUS SIGN}") if amount else "", "tone": tone}


def _tile(tile: Any) -> rx.Component:
    # A figure with words, such as "At least $0.0026", is too wide for the large type.
    look = rx.cond(tile["value"].length() > _LONGEST_FIGURE, "worded", "")
    return rx.el.section(
        rx.el.h2(tile["title"]),
        rx.el.p(
            parts.link(rx.el.b(tile["value"], class_name=look), to=tile["to"]),
            rx.cond(tile["change"], parts.badge(tile["change"], tile["tone"])),
            class_name="value",
        ),
        rx.el.p(tile["detail"], class_name="detail"),
        parts.link(tile["before"], to=tile["before_to"], class_name="before"),
        rx.el.p(tile["about"], class_name="definition"),
        class_name="card tile",
    )


def lead(shown: Any) -> rx.Component:
    return rx.el.div(rx.foreach(shown, _tile), class_name="tiles")
