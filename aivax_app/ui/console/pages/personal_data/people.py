"""Finds people by tag, email address or name, and exports or erases all who share a tag."""

from collections.abc import AsyncIterator, Sequence
from typing import Any
from urllib.parse import urlencode

import reflex as rx
from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.core.errors import InvalidInput
from aivax_app.privacy import directory, erasure, person_export
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.transcripts.conversations_view import channel_name
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, has_role, loads, saves

_EXPORT = f"{paths.HOME}/exports/person.zip"
_ITEMS: list[fields.Item] = [
    fields.Text(
        "tag",
        "Tag, email or name",
        "A tag is the id that your site or the API gave for this person.",
        blank="",
        attributes={"maxLength": 1000},
    )
]


class People(ConsoleState):
    tag: rx.Field[str] = rx.field("")
    exact: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    others: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        await self._find(self.tag if self._is_returning() else "")

    @saves(Role.SUPPORT)
    async def search(self, submission: dict[str, Any]) -> None:
        await self._find(drafts.from_draft(_ITEMS, submission["values"])["tag"])

    @acts(Role.ADMIN)
    async def export(self) -> Any:
        return download(await directory.ids_with_tag(self.tag))

    @acts(Role.ADMIN)
    async def erase(self) -> None:
        self._say(receipt(await erasure.erase(await directory.ids_with_tag(self.tag))))
        await self._find("")

    async def _find(self, tag: str) -> None:
        self.tag, self.form = tag, {"tag": tag}
        self.exact = [_row(summary) for summary in await directory.with_tag(tag)]
        self.others = [_row(summary) for summary in await directory.resembling(tag)]


def download(person_ids: Sequence[str]) -> Any:
    return rx.download(url=f"{_EXPORT}?{urlencode({'id': person_ids}, doseq=True)}", filename="person.zip")


async def _export(request: Request) -> AsyncIterator[bytes]:
    people = [await directory.get(id) for id in request.query_params.getlist("id")]
    # The audit trail names one tag for each export.
    if len({directory.reference(person) for person in people}) != 1:
        raise InvalidInput(t("Export one tag at a time."))
    return await person_export.export([person.id for person in people])


file_routes.download_stream(_EXPORT, Role.ADMIN, person_export.MEDIA_TYPE, _export)


def receipt(erased: erasure.Erased) -> str:
    return t("Erased. The audit trail has it as {reference}.", reference=erased.reference)


def known_on(summary: directory.Summary) -> str:
    """A person's other emails and names, and the clients and channels that they have used."""
    name = name_of(summary)
    others = [text for text in (*summary.emails[:3], *summary.names[:3]) if text.strip() != name.strip()]
    return " · ".join([*others, ", ".join(map(_place, summary.places)) or t("Not signed in")])


def name_of(summary: directory.Summary) -> str:
    return summary.person.external_id or next(iter(summary.emails + summary.names), t("Anonymous visitor"))


def person_link(person_id: Any) -> rx.Component:
    return parts.link_button(t("Person"), f"{paths.PEOPLE}/{person_id}")


def _place(place: directory.Place) -> str:
    if place.channel == "api":
        return t("API")
    name = place.name or t("Deleted chat client")
    return name if place.channel == "web" else f"{name} · {channel_name(place.channel)}"


def _row(summary: directory.Summary) -> dict[str, str]:
    counts = t(
        "Conversations: {conversations} · Memories: {memories}",
        conversations=summary.conversation_count,
        memories=summary.memory_count,
    )
    return {
        "id": summary.person.id,
        "tag": name_of(summary),
        "counts": counts,
        "place": known_on(summary),
    }


def _entry(row: Any) -> rx.Component:
    about = f"{row['place']} · {row['counts']}"
    return parts.entry("user-round", row["tag"], about, to=f"{paths.PEOPLE}/{row['id']}")


def admin_actions(export: Any, erase: Any, question: Any) -> rx.Component:
    consequence = t(
        "Their sessions, conversations, feedback, files, leads, memories and appointments are deleted "
        "for good, with any corrections made of their questions. Export first if they asked for a copy."
    )
    buttons = (parts.button(t("Export"), export), parts.confirm(t("Erase"), question, consequence, erase))
    return rx.cond(has_role(Role.ADMIN), parts.actions(*buttons))


def section_heading(title: Any, *trailing: Any) -> rx.Component:
    return rx.el.div(rx.el.h2(title), *trailing, class_name="people-heading")


class Styled(rx.el.Div):
    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/people.css"}


def _exact() -> rx.Component:
    several = t(
        "{count} people have this tag, each in a different place. They may be strangers to each other: "
        "open one to act on that person alone.",
        count=People.exact.length(),
    )
    question = t("Erase everyone tagged {tag}?", tag=People.tag)
    return parts.stack(
        section_heading(t("With this tag"), admin_actions(People.export, People.erase, question)),
        rx.cond(People.exact.length() > 1, parts.callout(rx.el.p(several), tone="warn")),
        parts.listing(People.exact, _entry, rx.fragment()),
    )


def _page() -> rx.Component:
    nobody = rx.cond(
        People.tag,
        parts.empty("search-x", t("Nobody matches"), t("Check the spelling, or try a part of it.")),
        parts.empty(
            "users-round",
            t("No people yet"),
            t("They appear here once they have a tag or leave an email address."),
        ),
    )
    others = parts.stack(
        section_heading(rx.cond(People.tag, t("Matches"), t("Newest"))),
        parts.listing(People.others, _entry, rx.fragment()),
    )
    return Styled.create(
        parts.heading(t("People"), about=t("See what is kept about someone, export it or erase it.")),
        layouts.inline_form(_ITEMS, t("Find"), People.search),
        rx.cond(People.exact.length() > 0, _exact()),
        rx.cond(People.others.length() > 0, others, rx.cond(People.exact.length() == 0, nobody)),
        class_name="stack",
    )


PAGES = [Page(paths.PEOPLE, "People", _page, People.load, icon="users-round")]
