"""The six charts, and the figures that they draw."""

from typing import Any

import reflex as rx

from aivax_app.transcripts.statistics import Day
from aivax_app.ui.console.language import t
from aivax_app.ui.reflex_compat.components import ReactComponent

_SUMMED = ("conversations", "tokens", "errors", "thumbs_up", "thumbs_down", "handoffs")


class _Figures(ReactComponent):
    library = "$/public/console-ui/home/charts.jsx"
    title: rx.Var[str]
    series: rx.Var[list[dict[str, str]]]
    days: rx.Var[list[dict[str, Any]]]


class _Chart(_Figures):
    about: rx.Var[str]
    peak_label: rx.Var[str]
    totals: rx.Var[dict[str, Any]]


class _DayTable(_Figures):
    day_label: rx.Var[str]


def figures(days: list[Day]) -> dict[str, Any]:
    """The totals of one day, or of a whole period."""
    calls = sum(day.model_calls for day in days)
    seconds = round(sum(day.model_ms for day in days) / calls / 1000, 2) if calls else None
    return {name: sum(getattr(day, name) for day in days) for name in _SUMMED} | {"latency": seconds}


def charts(days: Any, totals: Any) -> rx.Component:
    def single(key: str, title: str, about: str, **look: str) -> tuple[str, str, list[dict[str, str]]]:
        return title, about, [{"key": key, "label": title, **look}]

    thumbs = [
        {"key": "thumbs_up", "label": t("Thumbs up"), "tone": "good"},
        {"key": "thumbs_down", "label": t("Thumbs down"), "tone": "bad"},
    ]
    all_six = [
        single("conversations", t("Conversations"), t("Started, on every channel")),
        single("tokens", t("Tokens"), t("Input and output")),
        single("latency", t("Latency"), t("Mean time of a model call"), unit="second"),
        single("errors", t("Errors"), t("Answers that failed"), tone="bad"),
        (t("Feedback"), t("Answers that visitors rated"), thumbs),
        single("handoffs", t("Hand-offs"), t("Passed to a person")),
    ]
    cards = (
        _Chart.create(
            title=title, about=about, peak_label=t("Peak:"), series=series, days=days, totals=totals
        )
        for title, about, series in all_six
    )
    columns = [one for *_, series in all_six for one in series]
    return rx.fragment(
        rx.el.div(*cards, class_name="charts"),
        _DayTable.create(title=t("Figures by day"), day_label=t("Day"), series=columns, days=days),
    )
