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
    fields.Text("url", "Site, page, PDF or sitemap", placeholder="https://example.com/help", blank=""),
    fields.Toggle(
        "followLinks",
        "Follow links",
        "Also imports the pages under this path, as the site's robots.txt allows.",
    ),
    fields.When(
        "url",
        "",
        [
            fields.Integer("maxPages", "Page limit", placeholder="5000"),
            fields.Number("refreshHours", "Hours between refreshes", placeholder="Never"),
            fields.Lines("exclude", "Paths to leave out", "One a line, such as /help/archive or *.pdf."),
        ],
        negate=True,
    ),
]
_NEW_ADDRESS = {"followLinks": True}
_FORM_ID = "address-form"


class Sources(Knowledge):
    rows: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    _limit: int = _PAGE_SIZE

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self._limit, self.form = _PAGE_SIZE, drafts.to_draft(_ADDRESS, _NEW_ADDRESS)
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
        self.form = drafts.to_draft(_ADDRESS, _NEW_ADDRESS)
        await self._list()

    @acts(Role.OPERATOR)
    async def edit(self, job_id: str) -> Any:
        self.form = drafts.to_draft(_ADDRESS, (await imports.address_of(self._parent_id(), job_id)).to_wire())
        return rx.scroll_to(_FORM_ID)

    @acts(Role.OPERATOR)
    async def fetch_again(self, job_id: str) -> None:
        await imports.add_address(self._parent_id(), await imports.address_of(self._parent_id(), job_id))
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
        "{count:,} failed": job.failed,
    }
    about = ", ".join(t(words, count=count) for words, count in counts.items() if count)
    if job.state == imports.State.RUNNING:
        about = t("{done:,} of {total:,}", done=job.done, total=job.total) if job.total else t("Reading…")
    if job.error:
        about = f"{t(job.error)} ({about})" if about else t(job.error)
    problems = [_translated(problem) for problem in job.problems]
    return {
        **job.model_dump(include={"id", "kind", "source", "state", "done", "total"}),
        "problems": [_still_answering(kept), *problems] if kept else problems,
        "about": about,
        "at": (job.refreshed_at or job.created_at).isoformat(),
        "settings": _settings(job),
        "next": job.refresh_at.isoformat() if job.refresh_at else "",
        "changes": _changes(job),
    }


def _translated(problem: str) -> str:
    page, colon, message = problem.partition(": ")
    if colon and "://" in page:
        return f"{page}: {t(message)}"
    what, because, why = problem.partition(", because ")
    return t("{what}, because {why}", what=t(what), why=t(why)) if because else t(problem)


def _settings(job: imports.ImportJob) -> str:
    settings = (
        job.follow_links and t("Follows links"),
        job.max_pages and t("Page limit: {count:,}", count=job.max_pages),
        job.exclude and t("Leaves out {paths}", paths=", ".join(job.exclude)),
        job.refresh_hours and t("Refreshes every {hours:g} h", hours=job.refresh_hours),
    )
    return " · ".join(setting for setting in settings if isinstance(setting, str))


def _changes(job: imports.ImportJob) -> list[dict[str, Any]]:
    # A running import's lists grow all the time, and would be sent again on every tick.
    if job.state not in (imports.State.DONE, imports.State.FAILED):
        return []
    groups = (
        (t("Added"), job.changes.get("added"), job.added),
        (t("Updated"), job.changes.get("changed"), job.updated),
        (t("Removed"), job.changes.get("removed"), job.removed),
        (t("Failed"), job.failed_pages, job.failed),
    )
    return [
        {"label": label, "names": [*names, *_more(count - len(names))]}
        for label, names, count in groups
        if names
    ]


def _more(count: int) -> list[str]:
    return [t("And {count:,} more.", count=count)] if count > 0 else []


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


def _change_list(group: Any) -> rx.Component:
    return rx.el.div(
        rx.el.dt(group["label"]), rx.foreach(group["names"].to(list[str]), lambda name: rx.el.dd(name))
    )


def _source(row: Any) -> rx.Component:
    problems = row["problems"].to(list[str])
    changes = row["changes"].to(list[dict[str, Any]])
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
                    rx.fragment(
                        parts.button(t("Fetch again"), Sources.fetch_again(row["id"])),
                        parts.button(t("Edit"), Sources.edit(row["id"])),
                    ),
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
            row["settings"],
            parts.muted(
                row["settings"],
                rx.cond(
                    row["next"], rx.fragment(" · ", t("Next:"), " ", parts.local_time(row["next"].to(str)))
                ),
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
                tab_index=0,
            ),
        ),
        rx.cond(
            changes.length() > 0,
            rx.el.details(
                rx.el.summary(t("What changed")),
                rx.el.dl(rx.foreach(changes, _change_list), class_name="facts", tab_index=0),
                class_name="changes",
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
                "PDF, DOCX, PPTX, XLSX, CSV, HTML, Markdown, text, JSONL or a photo of a page. "
                "A file of the same name is replaced."
            ),
            action=inside("/files/import"),
            accept=".pdf,.docx,.pptx,.xlsx,.csv,.tsv,.html,.htm,.md,.markdown,.txt,.jsonl,.ndjson,"
            ".jpg,.jpeg,.png,.webp,.heic,.avif,.gif,.bmp,.tif,.tiff",
            max_bytes=MAX_BYTES,
            on_done=Sources.refresh,
        ),
        rx.el.div(
            layouts.request_form(_ADDRESS, t("Add address"), Sources.add_address),
            id=_FORM_ID,
            class_name="scrolled-to",
        ),
        parts.listing(Sources.rows, _source, rx.fragment()),
        rx.cond(Sources.has_more, parts.actions(parts.button(t("Show older"), Sources.more))),
        on_tick=Sources.refresh,
    )


PAGES = [Page(f"{COLLECTION}/sources", "Sources", _page, Sources.load)]
