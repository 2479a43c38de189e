"""Finds documents without a question: in a fixed order, or by their likeness to another."""

import math
from array import array
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import func
from sqlalchemy.orm import defer
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.knowledge.excerpts import MAX_LENGTH, Excerpt
from aivax_app.knowledge.filters.matching import Where
from aivax_app.knowledge.index import vectors
from aivax_app.knowledge.tables import Document, Passage
from aivax_app.providers.embeddings import EmbeddingSettings
from aivax_app.store import paging
from aivax_app.store.database import Db, is_postgres, reads

MAX_COMPARED_PASSAGES = 64

Order = Literal["name", "createdAt", "updatedAt"]

_WITHOUT_CONTENTS = defer(Document.contents, raiseload=True)  # pyright: ignore[reportArgumentType]


@reads
def page(
    db: Db,
    collection_ids: Sequence[str],
    where: Where | None,
    order: Order,
    *,
    descending: bool,
    limit: int,
    offset: int = 0,
) -> paging.Page[Excerpt]:
    """The beginning of each document."""
    name = col(Document.name).collate("C") if is_postgres() else col(Document.name)
    by = {"name": name, "createdAt": col(Document.created_at), "updatedAt": col(Document.updated_at)}[order]
    ordering = [one.desc() if descending else one for one in (by, col(Document.id))]
    ids = paging.fetch(db, _ids(collection_ids, where).order_by(*ordering), limit, offset)
    rows = select(Document, func.substr(Document.contents, 1, MAX_LENGTH)).options(_WITHOUT_CONTENTS)
    found = db.exec(rows.where(col(Document.id).in_(ids)).order_by(*ordering))
    return paging.Page((Excerpt(*row) for row in found), ids.has_more)


@reads
def collection_of(db: Db, document_id: str) -> str:
    if collection_id := db.scalar(select(Document.collection_id).filter_by(id=document_id)):
        return collection_id
    raise NotFound("No such document.")


@reads
def similar(
    db: Db,
    document_id: str,
    collection_ids: Sequence[str],
    where: Where | None,
    model: EmbeddingSettings,
    pool: int,
) -> list[tuple[Excerpt, float]]:
    """The nearest other documents, best first, each with its nearest passage."""
    own = select(Passage.vector).filter_by(document_id=document_id, vector_model=model.tag)
    stored = [one for one in db.exec(own.order_by(col(Passage.position)).limit(MAX_COMPARED_PASSAGES)) if one]
    if not stored:
        raise InvalidInput("This document is not indexed yet, so nothing can be compared with it.")
    others = _ids(collection_ids, where).where(Document.id != document_id)
    among = select(Passage.id).where(col(Passage.document_id).in_(others))
    near = vectors.nearest(db, collection_ids, model.tag, _mean(stored), pool, among=among)
    rows = select(Passage.id, Passage.content, Document).options(_WITHOUT_CONTENTS)
    rows = rows.join(Document, col(Document.id) == Passage.document_id).where(col(Passage.id).in_(near))
    best: dict[str, tuple[Excerpt, float]] = {}
    for passage_id, text, document in sorted(db.exec(rows), key=lambda row: (-near[row[0]], row[0]))[:pool]:
        best.setdefault(
            document.id, (Excerpt(document, text), min(1, max(0, model.similarity(near[passage_id]))))
        )
    return list(best.values())


def _ids(collection_ids: Sequence[str], where: Where | None) -> SelectOfScalar[str]:
    every = select(Document.id).where(col(Document.collection_id).in_(collection_ids))
    return every if where is None else every.where(where)


def _mean(stored: list[bytes]) -> bytes:
    """Of unit length, as stored vectors are."""
    sums = [sum(numbers) for numbers in zip(*(array("f", one) for one in stored), strict=True)]
    length = math.hypot(*sums) or 1
    return array("f", (number / length for number in sums)).tobytes()
