"""Knowledge: the list of collections, a collection's settings, and the frame that its pages share."""

from collections.abc import AsyncIterator
from typing import Any

import reflex as rx
from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.core import jsonl
from aivax_app.core.wire import parse
from aivax_app.gateway import gateways
from aivax_app.knowledge import collections
from aivax_app.knowledge.imports import jsonl_files
from aivax_app.knowledge.index import deferred, index_queue
from aivax_app.providers import embeddings
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, has_role, loads, saves

COLLECTION = f"{paths.KNOWLEDGE}/[record]"

_TABS = {
    "": "Documents",
    "/sources": "Sources",
    "/tags": "Tags",
    "/search": "Test search",
    "/settings": "Settings",
}
_ITEMS = [
    fields.Text("name", "Name", placeholder="Help centre", blank=""),
    fields.Area("context", "Context", "Optional. Tells the assistant what these documents are.", blank=""),
    fields.Lines("tags", "Tags", "One a line."),
    fields.Toggle(
        "openFiles",
        "Let visitors open cited files",
        "A visitor gets the whole file, with any hidden sheets and comments. "
        "It applies to files uploaded while this is on, so upload earlier ones again.",
    ),
]


class Knowledge(ConsoleState):
    collection: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)

    def _is_shown(self) -> bool:
        """Whether this collection is still open. A poll can arrive after the browser has navigated away."""
        return self.shown == self._path() and self.collection.get("id") == self._parent_id()

    async def _read_collection(self) -> collections.Collection:
        await deferred.wake([self._parent_id()])
        summary = await collections.summary(self._parent_id())
        self._put(collection=_row(summary) | {"preparing": await model_preparation()})
        return summary.collection

    @acts(Role.OPERATOR)
    async def retry_failed(self) -> None:
        await index_queue.retry_failed(self._parent_id())
        await self._read_collection()


class Collections(Knowledge):
    rows: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)

    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        self.rows = [_row(summary) for summary in await collections.summaries(await collections.list_all())]

    @loads(Role.OPERATOR)
    async def load_new(self) -> None:
        self.form = drafts.to_draft(_ITEMS, {})

    @saves(Role.OPERATOR)
    async def create(self, submission: dict[str, Any]) -> Any:
        new = parse(collections.NewCollection, drafts.from_draft(_ITEMS, submission["values"]))
        return rx.redirect(f"{paths.KNOWLEDGE}/{(await collections.create(new)).id}/sources", replace=True)

    @loads(Role.OPERATOR)
    async def load_settings(self) -> None:
        await self._fill()

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> None:
        await self._fill()
        await collisions.merged(_ITEMS, submission, self.form)
        edit = drafts.changes(_ITEMS, submission["values"], submission["base"])
        await collections.update(self._parent_id(), parse(collections.CollectionChanges, edit))
        await self._fill()
        self._say(t("Saved"))

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await gateways.delete_collection(self._parent_id())
        return self._leave(paths.KNOWLEDGE, t("Collection deleted"))

    @acts(Role.OPERATOR)
    async def export(self) -> Any:
        collection = await collections.get(self._parent_id())
        address = f"{paths.KNOWLEDGE}/{collection.id}/files/documents.jsonl"
        return rx.download(url=address, filename=f"{collection.name}.jsonl")

    async def _fill(self) -> None:
        collection = await self._read_collection()
        stored = collection.model_dump(include={"name", "context", "tags"}) | {
            "openFiles": collection.open_files
        }
        self.form = drafts.to_draft(_ITEMS, stored)


async def model_preparation() -> str:
    """How far the built-in embedding model is from ready. Empty unless it is on its way."""
    model = await embeddings.current()
    if model.is_built_in and (status := model.local.status).phase in ("downloading", "converting", "loading"):
        return t(status.describe())
    return ""


def documents_counted(count: int) -> str:
    return t("1 document") if count == 1 else t("{count:,} documents", count=count)


def _row(summary: collections.Summary) -> dict[str, Any]:
    return {
        "id": summary.collection.id,
        "path": f"{paths.KNOWLEDGE}/{summary.collection.id}",
        "name": summary.collection.name,
        "about": documents_counted(summary.document_count),
        "total": summary.document_count,
        "queued": summary.progress.queued,
        "indexed": summary.progress.indexed,
        "failed": summary.progress.failed,
    }


async def _export(request: Request) -> AsyncIterator[bytes]:
    return jsonl_files.export((await collections.get(request.path_params["collection_id"])).id)


file_routes.download_stream(
    f"{paths.KNOWLEDGE}/{{collection_id}}/files/documents.jsonl", Role.OPERATOR, jsonl.MEDIA_TYPE, _export
)


def inside(end: str) -> str:
    """An address within the open collection."""
    return f"{Knowledge.collection['path']}{end}"


def framed(tab: str, *content: Any, buttons: tuple[Any, ...] = (), on_tick: Any = None) -> rx.Component:
    collection = Knowledge.collection
    tabs = (
        parts.link(t(label), to=inside(end), custom_attrs={"aria-current": "page"} if end == tab else {})
        for end, label in _TABS.items()
    )
    live = [] if on_tick is None else [browser.Poll.create(seconds=2, on_tick=on_tick.temporal), _progress()]
    return parts.stack(
        parts.heading(
            collection["name"], *buttons, about=collection["about"], back=(t("Knowledge"), paths.KNOWLEDGE)
        ),
        rx.el.div(*tabs, class_name="subpages"),
        *live,
        *content,
    )


def _progress() -> rx.Component:
    collection = Knowledge.collection
    indexed, total = collection["indexed"].to(int), collection["total"].to(int)
    indexing_now = parts.callout(
        rx.el.p(t("Indexing: {indexed} of {total} documents are ready.", indexed=indexed, total=total)),
        rx.cond(collection["preparing"], parts.muted(collection["preparing"])),
        rx.el.progress(value=indexed, max=total, aria_label=t("Indexing")),
    )
    failures = parts.callout(
        rx.el.p(t("Documents that could not be indexed: {count}.", count=collection["failed"])),
        parts.actions(parts.button(t("Try again"), Knowledge.retry_failed)),
        tone="bad",
    )
    return rx.fragment(rx.cond(collection["queued"], indexing_now), rx.cond(collection["failed"], failures))


def _list_page() -> rx.Component:
    return parts.stack(
        parts.heading(
            t("Knowledge"),
            rx.cond(
                has_role(Role.ADMIN),
                parts.link_button(t("Embedding model"), paths.EMBEDDINGS),
            ),
            rx.cond(has_role(Role.ADMIN), parts.link_button(t("Reranker"), paths.RERANKER)),
            parts.new_button(t("New collection"), f"{paths.KNOWLEDGE}/{paths.NEW}"),
            about=t("A collection holds documents that a gateway answers from."),
        ),
        parts.listing(
            Collections.rows,
            lambda row: parts.entry(
                "book-open",
                row["name"],
                row["about"],
                rx.cond(row["queued"], parts.badge(t("Indexing"), "warn")),
                rx.cond(row["failed"], parts.badge(t("{count} failed", count=row["failed"]), "bad")),
                to=row["path"].to(str),
            ),
            parts.empty(
                "book-open",
                t("No collections yet"),
                t("Make one, drop in your files or add your site, then pick it in a gateway."),
            ),
        ),
    )


def _new_page() -> rx.Component:
    return parts.stack(
        parts.heading(t("New collection"), back=(t("Knowledge"), paths.KNOWLEDGE)),
        layouts.settings_form(_ITEMS, Collections.create, label=t("Create collection")),
    )


def _settings_page() -> rx.Component:
    consequence = t("Its documents are deleted, and the gateways that use it lose it.")
    name = Knowledge.collection["name"].to(str)
    delete = parts.delete_button(t("Delete this collection?"), consequence, Collections.delete, name)
    export = parts.button(t("Export"), Collections.export)
    return framed(
        "/settings",
        layouts.settings_form(_ITEMS, Collections.save),
        parts.card(rx.el.h2(t("Collection id")), parts.copyable(Knowledge.collection["id"].to(str))),
        buttons=(export, delete),
    )


PAGES = [
    Page(paths.KNOWLEDGE, "Knowledge", _list_page, Collections.load_list, icon="book-open"),
    Page(f"{paths.KNOWLEDGE}/{paths.NEW}", "New collection", _new_page, Collections.load_new),
    Page(f"{COLLECTION}/settings", "Collection settings", _settings_page, Collections.load_settings),
]
