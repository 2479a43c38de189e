from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from fastapi import UploadFile
from pydantic import Field

from aivax_app.api.bodies import MEGABYTE, JsonRoute, private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.api.management.collections import PageNumber
from aivax_app.core.wire import Wire
from aivax_app.knowledge import source_labels
from aivax_app.knowledge.imports import imports
from aivax_app.media.documents import MAX_BYTES

_PAGE_SIZE = 100


class _UploadRoute(JsonRoute):
    max_bytes = MAX_BYTES + MEGABYTE


router = private_router("/api/v1/collections/{collection_id}/imports", "Knowledge")


class Changes(Wire):
    """For an address: the first names of the documents that changed, and of the pages that failed."""

    added: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)
    failed: list[str] = Field(default_factory=list)


class Import(Wire):
    id: str
    kind: imports.Kind
    source: str
    state: imports.State
    total: int = Field(description="Pages of an address, or documents of a file.")
    done: int
    added: int
    updated: int
    unchanged: int
    removed: int
    kept: int = Field(default=0, description="Documents not read again, whose old text still answers.")
    failed: int = Field(description="Pages that could not be read.")
    changes: Changes
    problems: list[str] = Field(description="The rows, lines and pages that were left out.")
    needs_upload: bool = Field(
        default=False, description="The collection has `openFiles`, but this file was not kept."
    )
    error: str | None
    follow_links: bool
    max_pages: int | None
    exclude: list[str]
    refresh_hours: float | None
    refreshed_at: datetime | None = Field(description="When the latest scheduled refresh began.")
    refresh_at: datetime | None = Field(description="When the next one is due.")
    created_at: datetime


def _shown(job: imports.ImportJob, kept: int = 0, needs_upload: bool = False) -> Import:
    added = {
        "kept": kept,
        "needs_upload": needs_upload,
        "changes": Changes(**job.changes, failed=job.failed_pages),
    }
    return Import.model_validate(job, from_attributes=True).model_copy(update=added)


async def _with_findings(collection_id: UUID, jobs: Sequence[imports.ImportJob]) -> list[Import]:
    kept, lacking = await imports.kept(jobs), await imports.lacking_originals(str(collection_id), jobs)
    return [_shown(job, kept[job.id], job.id in lacking) for job in jobs]


async def import_file(collection_id: UUID, file: UploadFile) -> Envelope[Import]:
    """Imports in the background, in place of the documents from an earlier file of this name."""
    job = await imports.add_file(str(collection_id), file.filename or "", await file.read())
    return Envelope(data=_shown(job))


router.add_api_route(
    "/file", import_file, methods=["POST"], status_code=202, route_class_override=_UploadRoute
)


@router.post(
    "/url", status_code=202, description="A page, a document, a sitemap or a site, in the background."
)
async def import_address(collection_id: UUID, new: imports.NewAddress) -> Envelope[Import]:
    return Envelope(data=_shown(await imports.add_address(str(collection_id), new)))


@router.get("", description=f"The latest import of each source, newest first, {_PAGE_SIZE} a page.")
async def list_imports(collection_id: UUID, page: PageNumber = 1) -> Envelope[list[Import]]:
    jobs = await imports.latest(str(collection_id), _PAGE_SIZE, (page - 1) * _PAGE_SIZE)
    return Envelope(data=await _with_findings(collection_id, jobs))


@router.get("/labels", description="The tags and metadata that each source gives its documents.")
async def list_source_labels(collection_id: UUID) -> Envelope[list[source_labels.Labels]]:
    return Envelope(data=await source_labels.list_all(str(collection_id)))


@router.put("/labels", description="Replaces a source's tags and metadata, before or after it is imported.")
async def label_source(collection_id: UUID, new: source_labels.Labels) -> Done:
    return done(f"Saved. Documents changed: {await source_labels.put(str(collection_id), new):,}.")


@router.get("/{import_id}")
async def read_import(collection_id: UUID, import_id: UUID) -> Envelope[Import]:
    job = await imports.get(str(collection_id), str(import_id))
    return Envelope(data=(await _with_findings(collection_id, [job]))[0])


@router.delete("/{import_id}", description="Stops it, and deletes the documents that only its source has.")
async def remove_import(collection_id: UUID, import_id: UUID) -> Done:
    await imports.remove(str(collection_id), str(import_id))
    return done("The source and its documents were deleted.")
