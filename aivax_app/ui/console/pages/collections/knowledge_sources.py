"""A collection's sources: adding files and addresses, and the result of each import."""

from typing import Any

import reflex as rx
from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.knowledge.imports import imports
from aivax_app.media.documents import MAX_BYTES
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import parts, uploader
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections.knowledge import COLLECTION, Knowledge, framed, inside
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_PAGE_SIZE = 50
_ADDRESS = [
    fields.Text("url", "Page, PDF or sitemap", placeholder="https://example.com/sitemap.xml", blank="")
]


class Sources(Knowledge):
    rows: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    _limit: int = _PAGE_SIZE

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self._limit, self.form = _PAGE_SIZE, drafts.to_draft(_ADDRESS, {})
        await self._list()

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        if self._is_shown():
            await self._list()

    @acts(Role.OPERATOR)
    async def more(self) -> None:
        self._limit += _PAGE_SIZE
        await self._list()

    @saves(Role.OPERATOR)
    async def add_address(self, submission: dict[str, Any]) -> None:
        new = parse(imports.NewAddress, drafts.from_draft(_ADDRESS, submission["values"]))
        await imports.add_address(self._parent_id(), new)
        await self._list()

    @acts(Role.OPERATOR)
    async def fetch_again(self, url: str) -> None:
        await imports.add_address(self._parent_id(), parse(imports.NewAddress, {"url": url}))
        await self._list()

    @acts(Role.OPERATOR)
    async def remove(self, job_id: str) -> None:
        await imports.remove(self._parent_id(), job_id)
        self._say(t("Source removed"))
        await self._list()

    async def _list(self) -> None:
        jobs = await imports.latest((await self._read_collection()).id, self._limit)
        self.has_more = jobs.has_more
        kept = await imports.kept(jobs)
        lacking = await imports.lacking_originals(self._parent_id(), jobs)
        rows = [_summary(job, kept[job.id]) | {"needs_upload": job.id in lacking} for job in jobs]
        self._put(rows=rows[: self._limit])


def _summary(job: imports.ImportJob, kept: int) -> dict[str, Any]:
    counts = {
        "{count:,} added": job.added,
        "{count:,} updated": job.updated,
        "{count:,} unchanged": job.unchanged,
        "{count:,} removed": job.removed,
    }
    about = ", ".join(t(words, count=count) for words, count in counts.items() if count)
    if job.state == imports.State.RUNNING:
        about = t("{done:,} of {total:,}", done=job.done, total=job.total) if job.total else t("Reading…")
    if job.error:
        about = f"{job.error} ({about})" if about else job.error
    return {
        **job.model_dump(include={"id", "kind", "source", "state", "done", "total"}),
        "problems": [_still_answering(kept), *job.problems] if kept else job.problems,
        "about": about,
        "at": job.created_at.isoformat(),
    }


def _still_answering(count: int) -> str:
    if count == 1:
        return t("1 document from an earlier import was kept. Its old text still answers.")
    return t(
        "{count:,} documents from an earlier import were kept. Their old text still answers.", count=count
    )


async def _receive(content: bytes, request: Request) -> tuple[str, list[str]]:
    await imports.add_file(
        request.path_params["collection_id"], request.query_params.get("name", ""), content
    )
    # No summary, since the list of sources shows the import's progress.
    return "", []


file_routes.upload(f"{paths.KNOWLEDGE}/{{collection_id}}/files/import", Role.OPERATOR, MAX_BYTES, _receive)


def _source(row: Any) -> rx.Component:
    problems = row["problems"].to(list[str])
    state = rx.match(
        row["state"],
        (
            "done",
            rx.cond(
                problems.length() > 0,
                parts.badge(t("Imported in part"), "warn"),
                parts.badge(t("Imported"), "good"),
            ),
        ),
        ("failed", parts.badge(t("Failed"), "bad")),
        ("running", parts.badge(t("Importing"))),
        parts.badge(t("Waiting")),
    )
    remove = parts.confirm(
        t("Remove"),
        t("Remove this source?"),
        t("Its documents are deleted, except those that also came from elsewhere."),
        Sources.remove(row["id"]),
        subject=row["source"].to(str),
    )
    return rx.el.li(
        rx.el.header(
            rx.el.div(rx.el.h2(row["source"]), rx.el.p(state, " ", row["about"], class_name="muted")),
            parts.actions(
                parts.local_time(row["at"].to(str)),
                rx.cond(
                    row["kind"] == "address",
                    parts.button(t("Fetch again"), Sources.fetch_again(row["source"])),
                ),
                remove,
            ),
        ),
        rx.cond(
            row["needs_upload"],
            parts.callout(
                t("This file was not kept. Upload it again so that citations can open it."), tone="warn"
            ),
        ),
        rx.cond(
            (row["state"] == "running") & (row["total"].to(int) > 0),
            rx.el.progress(value=row["done"].to(int), max=row["total"].to(int), aria_label=t("Importing")),
        ),
        rx.cond(
            problems.length() > 0,
            rx.el.div(
                parts.callout(rx.foreach(problems, lambda problem: rx.el.p(problem)), tone="warn"),
                class_name="problems",
            ),
        ),
        key=row["id"],
        class_name="record",
    )


def _page() -> rx.Component:
    return framed(
        "/sources",
        uploader.drop_zone(
            t("Drop files here, or choose them"),
            t(
                "PDF, DOCX, PPTX, XLSX, CSV, HTML, Markdown, text or JSONL. "
                "A file of the same name is replaced."
            ),
            action=inside("/files/import"),
            accept=".pdf,.docx,.pptx,.xlsx,.csv,.tsv,.html,.htm,.md,.markdown,.txt,.jsonl,.ndjson",
            max_bytes=MAX_BYTES,
            on_done=Sources.refresh,
        ),
        layouts.inline_form(_ADDRESS, t("Add address"), Sources.add_address),
        parts.listing(Sources.rows, _source, rx.fragment()),
        rx.cond(Sources.has_more, parts.actions(parts.button(t("Show older"), Sources.more))),
        on_tick=Sources.refresh,
    )


PAGES = [Page(f"{COLLECTION}/sources", "Sources", _page, Sources.load)]
