from datetime import datetime
from typing import Annotated, Generic, TypeVar
from uuid import UUID

from fastapi import Query

from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.core.wire import Wire
from aivax_app.gateway import gateways
from aivax_app.knowledge import collections, documents
from aivax_app.store import paging

router = private_router("/api/v1/collections", "Knowledge")

Item = TypeVar("Item")
Filter = Annotated[str, Query(max_length=500)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
PageSize = Annotated[int, Query(ge=1, le=1000)]


class PageInfo(Wire):
    current_page: int
    has_more_items: bool
    total_items: int


class Paged(Wire, Generic[Item]):
    page_info: PageInfo
    items: list[Item]


class CollectionCreated(Wire):
    collection_id: str
    id: str


class CollectionState(Wire):
    queued_documents: int
    indexed_documents: int
    failed_documents: int


class CollectionDetail(Wire):
    id: str
    name: str
    context: str
    tags: list[str]
    open_files: bool
    state: CollectionState
    created_at: datetime
    updated_at: datetime


def _detail(summary: collections.Summary) -> CollectionDetail:
    collection, progress = summary
    state = CollectionState(
        queued_documents=progress.queued, indexed_documents=progress.indexed, failed_documents=progress.failed
    )
    return CollectionDetail(**collection.model_dump(include=set(CollectionDetail.model_fields)), state=state)


@router.post("")
async def create_collection(new: collections.NewCollection) -> Envelope[CollectionCreated]:
    collection = await collections.create(new)
    return Envelope(data=CollectionCreated(collection_id=collection.id, id=collection.id))


@router.get("")
async def list_collections(
    filter: Filter = "", page: PageNumber = 1, limit: PageSize = 100
) -> Envelope[Paged[CollectionDetail]]:
    every = await collections.list_all(filter)
    found = paging.cut(every, limit, (page - 1) * limit)
    info = PageInfo(current_page=page, has_more_items=found.has_more, total_items=len(every))
    shown = await collections.summaries(found)
    return Envelope(data=Paged(page_info=info, items=[_detail(summary) for summary in shown]))


@router.get("/{collection_id}")
async def read_collection(collection_id: UUID) -> Envelope[CollectionDetail]:
    return Envelope(data=_detail(await collections.summary(str(collection_id))))


@router.put("/{collection_id}", description="Only the fields that are sent change.")
async def edit_collection(collection_id: UUID, changes: collections.CollectionChanges) -> Done:
    await collections.update(str(collection_id), changes)
    return done("The collection was saved.")


@router.delete("/{collection_id}", description="The gateways that use it lose it.")
async def delete_collection(collection_id: UUID) -> Done:
    await gateways.delete_collection(str(collection_id))
    return done("The collection was deleted.")


@router.delete("/{collection_id}/reset-only", description="Deletes its documents, and keeps the collection.")
async def empty_collection(collection_id: UUID) -> Done:
    await documents.empty(str(collection_id))
    return done("The collection was emptied.")
