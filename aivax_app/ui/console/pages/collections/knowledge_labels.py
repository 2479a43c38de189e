"""The tags and metadata of a collection's sources."""

import json
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.knowledge import source_labels
from aivax_app.knowledge.imports import imports
from aivax_app.knowledge.source_labels import Labels
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections.knowledge import COLLECTION, Knowledge, framed
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_UNLABELLED_SHOWN = 200
_ITEMS = [
    fields.Text(
        "source",
        "File name or address",
        "Choose a source below, or name one that you are about to import.",
        blank="",
    ),
    fields.Lines("tags", "Tags", "One a line.", half=True),
    fields.Json(
        "metadata", "Metadata", "A JSON object.", placeholder='{"tenant": "acme"}', half=True, look="code"
    ),
]


class SourceTags(Knowledge):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.form = drafts.to_draft(_ITEMS, {})
        await self._list()

    @acts(Role.OPERATOR)
    async def choose(self, source: str) -> Any:
        stored = (one for one in await source_labels.list_all(self._parent_id()) if one.source == source)
        self.form = drafts.to_draft(_ITEMS, next(stored, parse(Labels, {"source": source})).to_wire())
        return rx.scroll_to("labels")

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> None:
        new = parse(Labels, drafts.from_draft(_ITEMS, submission["values"]))
        count = await source_labels.put(self._parent_id(), new)
        self.form = drafts.to_draft(_ITEMS, new.to_wire())
        self._say(t("Saved. Documents changed: {count:,}.", count=count))
        await self._list()

    async def _list(self) -> None:
        collection_id = (await self._read_collection()).id
        labelled = {one.source: _described(one) for one in await source_labels.list_all(collection_id)}
        latest = await imports.latest(collection_id, _UNLABELLED_SHOWN)
        imported = dict.fromkeys(job.source for job in latest)
        self.rows = [
            {
                "source": source,
                "about": labelled.get(source) or t("No tags or metadata"),
                "warning": "" if source in imported or latest.has_more else t("Not imported"),
            }
            for source in {**labelled, **imported}
        ]


def _described(labels: Labels) -> str:
    pairs = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in labels.metadata.items())
    return " · ".join([*labels.tags, *pairs])[:500]


def _source(row: Any) -> rx.Component:
    return rx.el.li(
        rx.el.header(
            rx.el.div(rx.el.h2(row["source"]), parts.muted(row["about"])),
            parts.actions(
                rx.cond(row["warning"], parts.badge(row["warning"], "warn")),
                parts.button(t("Edit"), SourceTags.choose(row["source"])),
            ),
        ),
        class_name="record",
    )


def _page() -> rx.Component:
    about = t("Every document of a source gets these, now and on each later import. Filters choose by them.")
    return framed(
        "/tags",
        layouts.request_form(_ITEMS, t("Save"), SourceTags.save, rx.el.div(parts.muted(about), id="labels")),
        parts.listing(SourceTags.rows, _source, rx.fragment()),
    )


PAGES = [Page(f"{COLLECTION}/tags", "Tags", _page, SourceTags.load)]
