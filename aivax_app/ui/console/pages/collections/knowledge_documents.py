"""A collection's documents: the list, and the editor of one."""

from typing import Any

import reflex as rx
from sqlmodel import select

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import Wire, invalid_field, parse
from aivax_app.knowledge import documents
from aivax_app.knowledge.tables import Document
from aivax_app.store.database import Db, reads
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections.knowledge import (
    COLLECTION,
    Knowledge,
    documents_counted,
    framed,
    inside,
)
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_PAGE_SIZE = 25
# A save sends the old and the new text in one socket message, which has a size limit.
_MAX_EDITABLE = 100_000

_FILTERS = [
    fields.Text(
        "containing",
        "Find",
        placeholder="Words, a name, a file or a filter",
        blank="",
        attributes={"maxLength": 500},
    ),
    fields.Choice(
        "state", "State", options={"": "Any", "indexed": "Indexed", "queued": "Queued", "failed": "Failed"}
    ),
]
_SECTIONS = {
    "Text": [
        fields.Text("name", "Name", "Unique in this collection.", half=True, blank=""),
        fields.Text("title", "Title", "Shown in citations.", half=True),
        fields.Area("contents", "Contents", look="tall", blank="", attributes={"maxLength": _MAX_EDITABLE}),
        fields.Text("url", "Link", "Where a citation leads.", placeholder="https://"),
    ],
    "Details": [
        fields.Text("reference", "Reference", "Shared by documents that belong together."),
        fields.Lines("tags", "Tags", "One a line."),
        fields.Json("metadata", "Metadata", "A JSON object."),
    ],
}
_ITEMS = [item for items in _SECTIONS.values() for item in items]


class _Filters(Wire):
    containing: str = ""
    state: documents.State | None = None


class Documents(Knowledge):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    paging: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    _filters: _Filters = _Filters()
    _number: int = 1
    _listed_id: str = ""

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        if not (self._is_returning() and self._listed_id == self._parent_id()):
            self._filters, self._number, self._listed_id = _Filters(), 1, self._parent_id()
        self.form = drafts.to_draft(_FILTERS, self._filters.to_wire())
        await self._list()

    @saves(Role.OPERATOR)
    async def find(self, submission: dict[str, Any]) -> None:
        self._filters, self._number = parse(_Filters, drafts.from_draft(_FILTERS, submission["values"])), 1
        self.form = submission["values"]
        await self._list()

    @acts(Role.OPERATOR)
    async def turn(self, step: int) -> None:
        self._number = max(1, self._number + (1 if step > 0 else -1))
        await self._list()

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        if self._is_shown():
            before = dict(self.collection)
            await self._read_collection()
            if before != self.collection:
                await self._list()

    async def _list(self) -> None:
        collection = await self._read_collection()
        page = await documents.find(
            collection.id, number=self._number, size=_PAGE_SIZE, **dict(self._filters)
        )
        self.rows = [
            {
                "id": row.id,
                "name": row.title or row.name,
                "about": row.index_error
                or " · ".join(
                    filter(None, [row.source, row.preview.removeprefix(row.title or "").strip("# \n")])
                ),
                "state": documents.state_of(row.index_state),
            }
            for row in page.rows
        ]
        first = (self._number - 1) * _PAGE_SIZE
        label = t(
            "{first:,} to {last:,} of {total}",
            first=first + 1,
            last=first + len(page.rows),
            total=documents_counted(page.total),
        )
        self.paging = {
            "label": label if page.rows else "",
            "earlier": self._number > 1,
            "later": page.has_more,
        }


class DocumentEditor(Knowledge):
    document: rx.Field[dict[str, str]] = rx.field(default_factory=dict)

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        collection = await self._read_collection()
        is_new = self._is_new()
        self._fill(None if is_new else await documents.get(collection.id, self._record_id()))

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        collection_id = self._parent_id()
        if self._is_new():
            new = parse(documents.NewDocument, drafts.from_draft(_ITEMS, submission["values"]))
            if await _is_taken(collection_id, new.name):
                raise invalid_field("name", t("Another document in this collection has this name."))
            made = await documents.upsert(collection_id, new)
            return self._leave(
                f"{paths.KNOWLEDGE}/{collection_id}/documents/{made.id}", t("Document created")
            )
        stored = await documents.get(collection_id, self._record_id())
        self._fill(stored)
        whole = drafts.to_draft(_ITEMS, documents.definition(stored).to_wire())
        new = parse(
            documents.NewDocument,
            drafts.from_draft(_ITEMS, await collisions.merged(_ITEMS, submission, whole)),
        )
        self._fill(await documents.update(collection_id, stored.id, new, seen=stored.updated_at))
        self._say(t("Saved"))
        return None

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await documents.delete(self._parent_id(), self._record_id())
        return self._leave(f"{paths.KNOWLEDGE}/{self._parent_id()}", t("Document deleted"))

    def _fill(self, document: Document | None) -> None:
        too_long = document is not None and len(document.contents) > _MAX_EDITABLE
        editable = documents.definition(document).to_wire() if document and not too_long else {}
        self.form = drafts.to_draft(_ITEMS, editable)
        self.document = {
            "title": (document.title or document.name) if document else "",
            "source": (document and document.source) or "",
            "error": (document and document.index_error) or "",
            "beginning": document.contents[:_MAX_EDITABLE] if document and too_long else "",
        }


@reads
def _is_taken(db: Db, collection_id: str, name: str) -> bool:
    return db.scalar(select(Document.id).filter_by(collection_id=collection_id, name=name)) is not None


def _row(row: Any) -> rx.Component:
    state = rx.match(
        row["state"],
        ("indexed", parts.badge(t("Indexed"), "good")),
        ("failed", parts.badge(t("Failed"), "bad")),
        parts.badge(t("Queued"), "warn"),
    )
    return parts.entry("file-text", row["name"], row["about"], state, to=inside(f"/documents/{row['id']}"))


def _list_page() -> rx.Component:
    paging = Documents.paging
    add = parts.new_button(t("Add files or a site"), inside("/sources"))
    listed = rx.fragment(
        layouts.inline_form(_FILTERS, t("Filter"), Documents.find),
        parts.listing(
            Documents.rows, _row, parts.empty("search", t("No document matches"), t("Try fewer words."))
        ),
        rx.el.div(
            parts.muted(paging["label"]),
            rx.cond(paging["earlier"], parts.button(t("Previous"), Documents.turn(-1))),
            rx.cond(paging["later"], parts.button(t("Next"), Documents.turn(1))),
            class_name="submit",
        ),
    )
    nothing = parts.empty("file-text", t("No documents yet"), t("Import what you have, or write one here."))
    write = parts.link_button(t("Write a document"), inside(f"/documents/{paths.NEW}"))
    return framed(
        "",
        rx.cond(Knowledge.collection["total"], listed, nothing),
        buttons=(write, add),
        on_tick=Documents.refresh,
    )


def _edit_page() -> rx.Component:
    document = DocumentEditor.document
    delete = parts.delete_button(
        t("Delete this document?"),
        t("The assistant can no longer answer from it."),
        DocumentEditor.delete,
        document["title"],
    )
    imported = t(
        "From {source}. Importing it again replaces what you change here.", source=document["source"]
    )
    too_long = t(
        "This document is too long to edit here. These are its first {count:,} characters.",
        count=_MAX_EDITABLE,
    )
    return parts.stack(
        parts.record_heading(
            document["title"], t("New document"), (f"{Knowledge.collection['name']}", inside("")), delete
        ),
        rx.cond(document["error"], parts.callout(document["error"], tone="bad")),
        rx.cond(document["source"], parts.callout(imported)),
        rx.cond(
            document["beginning"],
            parts.card(parts.muted(too_long), rx.el.p(document["beginning"], class_name="passage")),
            layouts.editor(_SECTIONS, DocumentEditor.save),
        ),
    )


PAGES = [
    Page(COLLECTION, "Documents", _list_page, Documents.load),
    Page(f"{COLLECTION}/documents/[item]", "Document", _edit_page, DocumentEditor.load),
]
