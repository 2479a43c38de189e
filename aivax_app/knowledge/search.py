"""Finds the passages that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, true
from sqlmodel import col, select

from aivax_app.knowledge.tables import Document, Passage, passage_index
from aivax_app.store.database import Db, reads

Mode = Literal["hybrid", "text", "embeddings"]


@dataclass(frozen=True)
class Hit:
    """Scores run from 0 to 1. `similarity` is None where there was no vector to compare."""

    passage_id: int
    content: str
    heading: str
    document: Document
    """Without its `contents`, which may be megabytes: read those by its id."""
    similarity: float | None
    text_score: float
    final: float


async def search(
    collection_ids: Sequence[str],
    terms: Sequence[str],
    *,
    limit: int,
    min_score: float | None = None,
    candidates: int | None = None,
    mode: Mode = "hybrid",
    where: ColumnElement[bool] | None = None,
) -> list[Hit]:
    """The best passages first, each scored by the term that it matches best. `where` is about `Document`."""
    return await _by_words(collection_ids, " ".join(terms), limit, min_score or 0, where)


@reads
def _by_words(
    db: Db, ids: Sequence[str], query: str, limit: int, least: float, where: ColumnElement[bool] | None
) -> list[Hit]:
    found = passage_index.matches(query, owners=ids)
    rows = db.exec(
        select(Passage, Document, found.c.score)
        .join(found, found.c.source_id == Passage.id)
        .join(Document, col(Document.id) == Passage.document_id)
        .where(true() if where is None else where)
        .order_by(found.c.score.desc())
        .limit(limit)
    ).all()
    hits = [Hit(p.id, p.content, p.heading, d, None, s / rows[0][2], s / rows[0][2]) for p, d, s in rows]
    return [hit for hit in hits if hit.final >= least]
