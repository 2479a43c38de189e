import asyncio
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Body, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field, RootModel, SkipValidation
from starlette.datastructures import UploadFile

from aivax_app.api.bodies import JsonRoute, PromptRoute, private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.api.management.collections import Filter, Paged, PageInfo, PageNumber, PageSize
from aivax_app.core import jsonl
from aivax_app.core.wire import Wire, invalid_field, parse
from aivax_app.knowledge import collections, documents
from aivax_app.knowledge.documents import NewDocument
from aivax_app.knowledge.imports import jsonl_files
from aivax_app.knowledge.tables import Document

router = private_router("/api/v1/collections/{collection_id}", "Knowledge", PromptRoute)

_FILE_FIELD = "documents"
_MULTIPART = {
    "type": "object",
    "required": [_FILE_FIELD],
    "properties": {_FILE_FIELD: {"type": "string", "format": "binary"}},
}
_Many = RootModel[Annotated[list[NewDocument], Field(min_length=1, max_length=1000)]]


class _ImportRoute(JsonRoute):
    max_bytes = jsonl_files.MAX_BYTES


class _ImportOptions(Wire):
    mode: Literal["upsert", "sync"] = Field(default="upsert", alias="insert-mode")


class DocumentSaved(Wire):
    document_id: str
    name: str
    state: documents.Outcome


class _DocumentFacts(Wire):
    id: str
    name: str
    title: str | None
    url: str | None
    reference: str | None
    tags: list[str]
    source: str | None
    index_state: Literal["Queued", "Indexed", "Failed"]
    index_error: str | None
    created_at: datetime
    updated_at: datetime


class DocumentRow(_DocumentFacts):
    contents_preview: str


class DocumentDetail(_DocumentFacts):
    collection_id: str
    contents: str
    metadata: dict[str, Any]


def _facts(document: Document | documents.Row) -> dict[str, Any]:
    facts = {name: getattr(document, name) for name in _DocumentFacts.model_fields}
    return facts | {"index_state": documents.state_of(document.index_state).capitalize()}


class _StateFilter(Wire):
    state: documents.State | None


@router.put("/documents", description="Adds or replaces by name: one document, or an array of them.")
async def upsert_documents(
    collection_id: UUID, given: Annotated[SkipValidation[NewDocument | list[NewDocument]], Body()]
) -> Envelope[list[DocumentSaved]]:
    # Validated here, because FastAPI would report the errors of both members of the union.
    if isinstance(given, list):
        new = (await asyncio.to_thread(parse, _Many, given)).root
    else:
        new = [await asyncio.to_thread(parse, NewDocument, given)]
    results = await documents.upsert_many(str(collection_id), new)
    return Envelope(
        data=[
            DocumentSaved(document_id=result.id, name=document.name, state=result.outcome)
            for document, result in zip(new, results, strict=True)
        ]
    )


@router.get("/documents")
async def list_documents(
    collection_id: UUID,
    filter: Filter = "",
    state: Annotated[str, Query(description="`Queued`, `Indexed` or `Failed`.")] = "",
    order_by: documents.Order = "-createdAt",
    page: PageNumber = 1,
    limit: PageSize = documents.PAGE_SIZE,
) -> Envelope[Paged[DocumentRow]]:
    wanted = parse(_StateFilter, {"state": state.lower() or None}).state
    found = await documents.find(
        str(collection_id), number=page, size=limit, containing=filter, state=wanted, order=order_by
    )
    rows = [DocumentRow(**_facts(row), contents_preview=row.preview) for row in found.rows]
    info = PageInfo(current_page=page, has_more_items=found.has_more, total_items=found.total)
    return Envelope(data=Paged(page_info=info, items=rows))


async def import_documents(
    collection_id: UUID,
    request: Request,
    mode: Annotated[Literal["upsert", "sync"], Query(alias="insert-mode")] = "upsert",
) -> Envelope[jsonl_files.Imported]:
    """Imports a JSONL file. `sync` also deletes the documents that it lacks, unless it has a bad line."""
    await collections.get(str(collection_id))
    # Read here and not by FastAPI, which would take the whole upload before it checked the key.
    async with request.form(max_files=1, max_fields=5) as form:
        file = form.get(_FILE_FIELD)
        if not isinstance(file, UploadFile):
            raise invalid_field(_FILE_FIELD, "Send the file as multipart form data, in this field.")
        others = {name: value for name, value in form.items() if name != _FILE_FIELD}
        sync = parse(_ImportOptions, {"insert-mode": mode} | others).mode == "sync"
        result = await jsonl_files.import_file(str(collection_id), await file.read(), sync=sync)
    note = "Nothing was removed, because the file has bad lines." if sync and result.failed else None
    return Envelope(message=note, data=result)


router.add_api_route(
    "/documents",
    import_documents,
    methods=["POST"],
    route_class_override=_ImportRoute,
    openapi_extra={"requestBody": {"content": {"multipart/form-data": {"schema": _MULTIPART}}}},
)


@router.get("/export.jsonl", response_class=StreamingResponse)
async def export_documents(collection_id: UUID) -> StreamingResponse:
    collection = await collections.get(str(collection_id))
    headers = {"Content-Disposition": 'attachment; filename="documents.jsonl"', "Cache-Control": "no-store"}
    return StreamingResponse(jsonl_files.export(collection.id), media_type=jsonl.MEDIA_TYPE, headers=headers)


@router.get("/documents/{document_id}")
async def read_document(collection_id: UUID, document_id: UUID) -> Envelope[DocumentDetail]:
    document = await documents.get(str(collection_id), str(document_id))
    more = {"collection_id": document.collection_id, "contents": document.contents, "metadata": document.meta}
    return Envelope(data=DocumentDetail(**_facts(document), **more))


@router.delete("/documents/{document_id}")
async def delete_document(collection_id: UUID, document_id: UUID) -> Done:
    await documents.delete(str(collection_id), str(document_id))
    return done("The document was deleted.")
