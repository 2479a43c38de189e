"""The stored text around a search's hits: short documents whole, and those that share a reference."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, true
from sqlalchemy.orm import defer
from sqlmodel import col, select

from aivax_app.knowledge.tables import Document
from aivax_app.store.database import Db, reads

MAX_LENGTH = 4000
MAX_REFERENCED = 20


class Excerpt(NamedTuple):
    document: Document
    """Without its `contents`."""
    text: str


@reads
def whole_if_short(db: Db, document_ids: Collection[str]) -> dict[str, str]:
    beginnings = select(Document.id, func.substr(Document.contents, 1, MAX_LENGTH + 1))
    rows = db.exec(beginnings.where(col(Document.id).in_(document_ids)))
    return {document_id: text for document_id, text in rows if len(text) <= MAX_LENGTH}


@reads
def without_contents(db: Db, document_ids: Collection[str]) -> dict[str, Document]:
    rows = select(Document).options(defer(Document.contents, raiseload=True))  # pyright: ignore[reportArgumentType]
    return {one.id: one for one in db.exec(rows.where(col(Document.id).in_(document_ids)))}


@reads
def referenced(
    db: Db, found: Sequence[Document], where: ColumnElement[bool] | None = None
) -> dict[str, list[Excerpt]]:
    """For each document's id, the beginnings of the others in its collection that have its reference."""
    groups: dict[tuple[str, str | None], list[Excerpt]] = {}
    for collection_id, reference in {(one.collection_id, one.reference) for one in found if one.reference}:
        rows = db.exec(
            select(Document, func.substr(Document.contents, 1, MAX_LENGTH))
            .options(defer(Document.contents, raiseload=True))  # pyright: ignore[reportArgumentType]
            .where(Document.collection_id == collection_id, Document.reference == reference)
            .where(true() if where is None else where)
            .order_by(col(Document.id))
            .limit(MAX_REFERENCED)
        )
        groups[collection_id, reference] = [Excerpt(*row) for row in rows]
    return {
        one.id: [
            other
            for other in groups.get((one.collection_id, one.reference), ())
            if other.document.id != one.id
        ]
        for one in found
    }
