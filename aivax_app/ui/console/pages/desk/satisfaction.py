"""The team's report: how visitors rated its help and how long they waited, by member and by chat client."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.chat.handoffs import ratings
from aivax_app.insights import team_report
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts, scope_filter
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, loads

_NONE = "\N{EN DASH}"
_Rows = list[dict[str, str]]


class _Styled(rx.el.Div):
    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/inbox/satisfaction.css"}


class Satisfaction(ConsoleState):
    choices: rx.Field[dict[str, list[list[str]]]] = rx.field(default_factory=dict)
    total: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    scores: rx.Field[_Rows] = rx.field(default_factory=list)
    members: rx.Field[_Rows] = rx.field(default_factory=list)
    clients: rx.Field[_Rows] = rx.field(default_factory=list)
    comments: rx.Field[_Rows] = rx.field(default_factory=list)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        report = await team_report.of(scope_filter.scope_of(self.router.url.query_parameters))
        given = report.total.satisfaction
        self.choices = {"client": (await scope_filter.choices())["client"]}
        self.total = _worded(report.total) if report.total.handoffs else {}
        self.scores = [
            {"score": str(score), "count": t("{count:,}", count=count), "width": f"{count / given.count:.0%}"}
            for score, count in sorted(given.scores.items(), reverse=True)
            if given.count
        ]
        self.members = [_worded(one) | {"name": one.name or t("Nobody")} for one in report.members]
        self.clients = [
            _worded(one) | {"name": one.name or t("Deleted chat client")} for one in report.chat_clients
        ]
        self.comments = [*map(_comment, report.comments)]


def _worded(figures: team_report.Figures) -> dict[str, str]:
    given, first, resolution = figures.satisfaction, figures.first_response, figures.resolution
    return {
        "handoffs": t("{count:,}", count=figures.handoffs),
        "satisfied": _NONE if given.satisfied_share is None else f"{given.satisfied_share:.0%}",
        "satisfied_of": t("{count:,} rated, of {asked:,} asked", count=given.count, asked=given.asked),
        "mean": _NONE if given.mean_score is None else t("{score:.1f}", score=given.mean_score),
        "first": _duration(first.median_seconds),
        "first_of": t("{count:,} answered", count=first.count),
        "resolution": _duration(resolution.median_seconds),
        "resolution_of": t("{count:,} closed", count=resolution.count),
    }


def _duration(seconds: float | None) -> str:
    """Never in days, which would be taken for working days."""
    if seconds is None:
        return _NONE
    if round(seconds) < 60:
        return f"{round(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def _comment(comment: team_report.Comment) -> dict[str, str]:
    return {
        "stars": "★" * comment.score + "☆" * (ratings.SCORES[-1] - comment.score),
        "score": t("{score} out of 5", score=comment.score),
        "text": comment.comment,
        "about": " · ".join(filter(None, [comment.member_name, comment.client_name])),
        "at": comment.rated_at.isoformat(),
        "to": f"{paths.INBOX}/{comment.session_id}" if comment.session_id else "",
    }


def _tiles() -> rx.Component:
    total = Satisfaction.total

    def tile(label: str, figure: Any, note: Any) -> rx.Component:
        return rx.el.div(rx.el.dt(label), rx.el.dd(rx.el.b(figure), parts.muted(note)), class_name="card")

    return rx.el.dl(
        tile(t("Satisfied"), total["satisfied"], total["satisfied_of"]),
        tile(t("Average score"), total["mean"], t("From 1 to 5")),
        tile(t("First response"), total["first"], total["first_of"]),
        tile(t("Resolution"), total["resolution"], total["resolution_of"]),
        class_name="totals",
    )


def _table(title: str, subject: str, rows: Any) -> rx.Component:
    columns = {
        "handoffs": t("Conversations"),
        "satisfied": t("Satisfied"),
        "mean": t("Average score"),
        "first": t("First response"),
        "resolution": t("Resolution"),
    }

    def cell(row: Any, name: str) -> rx.Component:
        counted = [] if name in ("handoffs", "mean") else [parts.muted(row[f"{name}_of"])]
        return rx.el.td(rx.el.b(row[name]), *counted, custom_attrs={"data-label": columns[name]})

    def line(row: Any) -> rx.Component:
        return rx.el.tr(rx.el.th(row["name"], scope="row", dir="auto"), *(cell(row, one) for one in columns))

    head = rx.el.thead(rx.el.tr(*(rx.el.th(one, scope="col") for one in (subject, *columns.values()))))
    return parts.card(rx.el.h2(title), rx.el.table(head, rx.el.tbody(rx.foreach(rows, line))))


def _opinions() -> rx.Component:
    def bar(row: Any) -> rx.Component:
        filled = rx.el.i(custom_attrs={"style": {"width": row["width"]}})
        return rx.el.li(rx.el.span(row["score"], " ★"), rx.el.div(filled), rx.el.span(row["count"]))

    def comment(row: Any) -> rx.Component:
        return rx.el.li(
            rx.el.span(row["stars"], role="img", aria_label=row["score"], class_name="stars"),
            rx.el.p(row["text"], dir="auto", class_name="words"),
            rx.el.p(
                rx.el.span(row["about"]),
                parts.local_time(row["at"]),
                rx.cond(row["to"], parts.link(t("Open the conversation"), to=row["to"])),
                class_name="muted",
            ),
        )

    comments = rx.cond(
        Satisfaction.comments.length() > 0,
        rx.el.ul(rx.foreach(Satisfaction.comments, comment), class_name="comments"),
        parts.muted(t("Nobody left a comment in this period.")),
    )
    return rx.el.div(
        parts.card(
            rx.el.h2(t("Scores")), rx.el.ul(rx.foreach(Satisfaction.scores, bar), class_name="scores")
        ),
        parts.card(rx.el.h2(t("Latest comments")), comments),
        class_name="opinions",
    )


def _page() -> rx.Component:
    report = rx.fragment(
        _tiles(),
        parts.muted(t("Satisfied is the share of scores of 4 or 5. Times are medians, within office hours.")),
        _table(t("By member"), t("Member"), Satisfaction.members),
        _table(t("By chat client"), t("Chat client"), Satisfaction.clients),
        rx.cond(Satisfaction.scores.length() > 0, _opinions()),
    )
    none = parts.empty(
        "smile",
        t("No conversation reached the team in this period"),
        t("Ratings and response times appear here once visitors talk to a person."),
    )
    return _Styled.create(
        parts.heading(t("Satisfaction"), about=t("How visitors rate your team, and how long they wait.")),
        scope_filter.picker(Satisfaction.choices, ["client"]),
        rx.cond(Satisfaction.total["handoffs"], report, none),
        class_name="stack satisfaction",
    )


PAGES = [Page(paths.SATISFACTION, "Satisfaction", _page, Satisfaction.load, icon="smile")]
