"""Writing, listing and deleting a collection's documents. A document is known by its name."""

from collections import Counter
from collections.abc import Collection as Group
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

import pydantic_core
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints
from sqlalchemy import ColumnElement, func, or_
from sqlalchemy import delete as sql_delete
from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.core.errors import Conflict, NotFound
from aivax_app.core.foreign_json import storable
from aivax_app.core.wire import BlankIsNone, Url, Wire, invalid_field
from aivax_app.knowledge import claims, collections, originals
from aivax_app.knowledge.claims import Claimant
from aivax_app.knowledge.collections import Tags
from aivax_app.knowledge.filters import matching, syntax
from aivax_app.knowledge.index import index_queue
from aivax_app.knowledge.tables import Claim, Document, IndexState, Passage, passage_index
from aivax_app.store import paging
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

MAX_NAME_LENGTH = 256
MAX_TITLE_LENGTH = 500
MAX_CONTENTS_LENGTH = 5_000_000
MAX_METADATA_BYTES = 64_000
PAGE_SIZE = 50

_PREVIEW_LENGTH = 200
# Bulk work goes in short transactions, since a chat's writes wait behind each.
_BATCH_DOCUMENTS = 100
_BATCH_CHARACTERS = 1_000_000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("This cannot be empty.")
    return text


def _small_enough(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(pydantic_core.to_json(metadata)) > MAX_METADATA_BYTES:
        raise ValueError(f"This is larger than the limit of {MAX_METADATA_BYTES:,} bytes.")
    return metadata


# Cleans text as the database will, so that unchanged text compares equal to the stored copy.
_Storable = AfterValidator(storable)

DocumentName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH), _Storable
]
Contents = Annotated[str, Field(max_length=MAX_CONTENTS_LENGTH), AfterValidator(_not_blank), _Storable]
Title = Annotated[Annotated[str, Field(max_length=MAX_TITLE_LENGTH), _Storable] | None, BlankIsNone]
Link = Annotated[Url | None, BlankIsNone]
Reference = Annotated[Annotated[str, Field(max_length=64), _Storable] | None, BlankIsNone]
Metadata = Annotated[
    dict[str, Any],
    BeforeValidator(lambda value: {} if value is None else value),
    AfterValidator(_small_enough),
]

Outcome = Literal["Created", "Modified", "NotModified"]
State = Literal["queued", "indexed", "failed"]
Order = Literal["name", "-name", "createdAt", "-createdAt", "updatedAt", "-updatedAt"]


class NewDocument(Wire):
    # Ids exported from another system are often numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: DocumentName
    contents: Contents
    title: Title = Field(default=None, description="Shown in citations, in place of the name.")
    url: Link = Field(default=None, description="Where a citation leads.")
    reference: Reference = Field(default=None, description="Shared by documents that belong together.")
    tags: Tags = Field(default_factory=list)
    metadata: Metadata = Field(default_factory=dict)


class Upserted(NamedTuple):
    id: str
    outcome: Outcome


@dataclass(frozen=True)
class Counts:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0


class Row(NamedTuple):
    """A document without its contents and metadata."""

    id: str
    name: str
    title: str | None
    url: str | None
    reference: str | None
    tags: list[str]
    source: str | None
    index_state: str
    index_error: str | None
    created_at: datetime
    updated_at: datetime
    preview: str


class Page(NamedTuple):
    rows: list[Row]
    total: int
    has_more: bool


def state_of(index_state: str) -> State:
    """The state shown to users. A document that only lacks its vectors counts as queued."""
    if index_state == IndexState.INDEXED:
        return "indexed"
    return "failed" if index_state == IndexState.FAILED else "queued"


def definition(document: Document) -> NewDocument:
    same = {name: getattr(document, name) for name in NewDocument.model_fields if name != "metadata"}
    return NewDocument.model_construct(**same, metadata=document.meta)


@writes
def upsert(db: Db, collection_id: str, new: NewDocument, *, source: str | None = None) -> Upserted:
    """Replaces the document of that name, which keeps its id and, unless one is given, its source."""
    return upsert_batch.within(db, collection_id, [new], Claimant(source) if source else None)[0]


async def upsert_many(
    collection_id: str, documents: Sequence[NewDocument], *, source: str | None = None
) -> list[Upserted]:
    await collections.get(collection_id)
    claimant = Claimant(source) if source else None
    return [one for batch in batches(documents) for one in await upsert_batch(collection_id, batch, claimant)]


def counted(results: Sequence[Upserted], removed: int = 0) -> Counts:
    outcomes = Counter(result.outcome for result in results)
    return Counts(outcomes["Created"], outcomes["Modified"], outcomes["NotModified"], removed)


def batches(documents: Sequence[NewDocument]) -> Iterator[list[NewDocument]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.contents)
        if len(batch) == _BATCH_DOCUMENTS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@writes
def upsert_batch(
    db: Db, collection_id: str, batch: list[NewDocument], claimant: Claimant | None
) -> list[Upserted]:
    collections.get.within(db, collection_id, lock=True)
    named = select(Document).where(
        Document.collection_id == collection_id, col(Document.name).in_([new.name for new in batch])
    )
    stored = {document.name: document for document in db.exec(named.with_for_update(key_share=True))}
    never_imported = [document for document in stored.values() if document.source is None]
    results: list[Upserted] = []
    for new in batch:
        if document := stored.get(new.name):
            outcome = _change(db, document, new)
        else:
            document = stored[new.name] = Document(collection_id=collection_id, **_columns(new))
            index_queue.queue(db, document)
            outcome = "Created"
        document.source = claimant.source if claimant else document.source
        results.append(Upserted(document.id, outcome))
    if claimant:
        claims.add(db, claimant, list(stored.values()), never_imported=never_imported)
    return results


def _change(db: Db, document: Document, new: NewDocument) -> Outcome:
    changes = {name: value for name, value in _columns(new).items() if getattr(document, name) != value}
    if changes:
        document.sqlmodel_update(changes | {"updated_at": now()})
    if "contents" in changes and changes.keys() & {"tags", "meta"}:
        # Until the new text is split, a filter would show the old text to the new labels' audience.
        db.exec(sql_delete(Passage).filter_by(document_id=document.id))
    index_queue.queue(db, document)
    return "Modified" if changes else "NotModified"


def _columns(new: NewDocument) -> dict[str, Any]:
    return {"meta" if name == "metadata" else name: value for name, value in new}


@writes
def update(
    db: Db, collection_id: str, document_id: str, new: NewDocument, *, seen: datetime | None = None
) -> Document:
    """As `upsert`, but by id, so the name can change. Refused if `updated_at` is no longer `seen`."""
    collections.get.within(db, collection_id, lock=True)
    document = get.within(db, collection_id, document_id, lock=True)
    if seen and seen != document.updated_at:
        raise Conflict("Not saved: the document changed just now. Save again.")
    namesake = db.scalar(select(Document.id).filter_by(collection_id=collection_id, name=new.name))
    if namesake not in (None, document_id):
        raise invalid_field("name", "Another document in this collection has this name.")
    _change(db, document, new)
    return document


@reads
def get(db: Db, collection_id: str, document_id: str, *, lock: bool = False) -> Document:
    document = db.get(Document, document_id, with_for_update={"key_share": True} if lock else None)
    if document is None or document.collection_id != collection_id:
        raise NotFound("No such document.")
    return document


@reads
def page(
    db: Db,
    collection_id: str,
    *,
    number: int = 1,
    size: int = PAGE_SIZE,
    containing: str = "",
    state: State | None = None,
    source: str | None = None,
    order: Order = "-createdAt",
    where: ColumnElement[bool] | None = None,
) -> Page:
    collections.get.within(db, collection_id)
    wanted = [col(Document.collection_id) == collection_id]
    if where is not None:
        wanted.append(where)
    if containing.strip():
        wanted.append(_containing(collection_id, containing.strip()))
    if state:
        wanted.append(col(Document.index_state).in_([s.value for s in IndexState if state_of(s) == state]))
    if source:
        claimed = select(Claim.document_id).filter_by(collection_id=collection_id, source=source)
        wanted.append(col(Document.id).in_(claimed))
    total = db.scalar(select(func.count()).select_from(Document).where(*wanted)) or 0
    sortable = {"name": Document.name, "createdAt": Document.id, "updatedAt": Document.updated_at}
    by = sortable[order.lstrip("-")]
    ordering = (col(by).desc() if order.startswith("-") else col(by), col(Document.id))
    # The ids first, so that no text is read for the rows that a sort or an offset passes over.
    ids = paging.fetch(db, select(Document.id).where(*wanted).order_by(*ordering), size, (number - 1) * size)
    preview = func.substr(Document.contents, 1, _PREVIEW_LENGTH)
    rows = select(*(preview if name == "preview" else getattr(Document, name) for name in Row._fields))
    found = db.exec(rows.where(col(Document.id).in_(ids)).order_by(*ordering))
    return Page([Row(*row) for row in found], total, ids.has_more)


async def find(collection_id: str, *, containing: str = "", **options: Any) -> Page:
    """As `page`, but text that reads as a filter is applied as one."""
    if filter := syntax.parsed_or_none(containing):
        return await page(collection_id, where=await matching.where({collection_id: filter}), **options)
    return await page(collection_id, containing=containing, **options)


def _containing(collection_id: str, text: str) -> ColumnElement[bool]:
    found = passage_index.matches(text, owners=[collection_id], every_word=True)
    with_words = select(Passage.document_id).join(found, found.c.source_id == Passage.id)
    labels = (Document.name, Document.title, Document.reference, Document.source)
    return or_(
        col(Document.id) == text,
        *(col(label).icontains(text, autoescape=True) for label in labels),
        col(Document.id).in_(with_words),
    )


@reads
def after(db: Db, collection_id: str, name: str) -> list[Document]:
    """The next batch after this name, for reading a whole collection in little memory."""
    later = select(Document).where(Document.collection_id == collection_id, Document.name > name)
    batch, size = [], 0
    query = later.order_by(col(Document.name)).limit(_BATCH_DOCUMENTS).execution_options(yield_per=10)
    with db.exec(query) as found:
        for document in found:
            batch.append(document)
            if (size := size + len(document.contents)) >= _BATCH_CHARACTERS:
                break
    return batch


@writes
def delete(db: Db, collection_id: str, document_id: str) -> None:
    if not _delete_batch.within(db, collection_id, [document_id]):
        raise NotFound("No such document.")


async def clear(collection_id: str, *, source: str | None = None) -> int:
    """Deletes every document, or those that only one source claims. Returns how many."""
    return await delete_others(collection_id, (), source=source)


async def empty(collection_id: str) -> None:
    await audit.record(None, "collection.emptied", (await collections.get(collection_id)).name)
    await clear(collection_id)


async def delete_others(collection_id: str, kept_ids: Group[str], *, source: str | None = None) -> int:
    doomed = [one for one in await _ids(collection_id, source) if one not in kept_ids]
    removed = 0
    for start in range(0, len(doomed), _BATCH_DOCUMENTS):
        removed += await _delete_batch(collection_id, doomed[start : start + _BATCH_DOCUMENTS], source)
    return removed


@reads
def _ids(db: Db, collection_id: str, source: str | None) -> Sequence[str]:
    collections.get.within(db, collection_id)
    if source is not None:
        return list(claims.of_source.within(db, collection_id, source))
    return db.exec(select(Document.id).where(Document.collection_id == collection_id)).all()


@writes
def _delete_batch(db: Db, collection_id: str, ids: list[str], source: str | None = None) -> int:
    collections.get.within(db, collection_id, lock=True)
    if source is not None:
        removed = claims.withdraw(db, source, ids)
    else:
        doomed = sql_delete(Document).filter_by(collection_id=collection_id).where(col(Document.id).in_(ids))
        removed = db.exec(doomed).rowcount
    originals.delete_unclaimed(db, collection_id)
    return removed
