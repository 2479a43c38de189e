"""Finds the passages that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement
from sqlalchemy.orm import defer
from sqlmodel import col, select

from aivax_app.errors import Unavailable
from aivax_app.knowledge import vectors
from aivax_app.knowledge.tables import Document, Passage, passage_index
from aivax_app.providers import embeddings
from aivax_app.store.database import Db, reads
from aivax_app.store.ranking import Scores, fuse
from aivax_app.store.word_match import best_matches

Mode = Literal["hybrid", "text", "embeddings"]

_MIN_CANDIDATES = 50
_UNRELATED = Scores(0, None, 0)


class _Query(NamedTuple):
    text: str | None
    tag: str
    vector: bytes | None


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
    terms = list(dict.fromkeys(filter(None, (term.strip() for term in terms))))
    if not (terms and collection_ids) or limit < 1:
        return []
    model = await embeddings.current()
    embedded = None if mode == "text" else await embeddings.for_queries(model, terms)
    if mode == "embeddings" and embedded is None:
        raise Unavailable("The embedding model is not ready, so only words can be searched for now.")
    queries = [
        _Query(None if mode == "embeddings" else term, model.tag, embedded[at] if embedded else None)
        for at, term in enumerate(terms)
    ]
    pool = max(limit, candidates or max(3 * limit, _MIN_CANDIDATES))
    return await _find(list(collection_ids), queries, limit, min_score or 0, pool, where)


@reads
def _find(
    db: Db,
    collection_ids: list[str],
    queries: list[_Query],
    limit: int,
    min_score: float,
    pool: int,
    where: ColumnElement[bool] | None,
) -> list[Hit]:
    among = None
    if where is not None:
        documents = select(Document.id).where(col(Document.collection_id).in_(collection_ids), where)
        among = select(Passage.id).where(col(Passage.document_id).in_(documents))
    best: dict[int, Scores] = {}
    for text, tag, vector in queries:
        words = best_matches(db, passage_index, text, collection_ids, pool, among) if text else {}
        near = (
            vectors.nearest(db, collection_ids, tag, vector, pool, also=words, among=among) if vector else {}
        )
        for passage_id, scores in fuse(words, near).items():
            if scores.final >= min_score and scores.final > best.get(passage_id, _UNRELATED).final:
                best[passage_id] = scores
    return _hits(db, dict(sorted(best.items(), key=lambda item: (-item[1].final, item[0]))[:limit]))


def _hits(db: Db, ranked: dict[int, Scores]) -> list[Hit]:
    rows = db.exec(
        select(Passage.id, Passage.content, Passage.heading, Document)
        .join(Document, col(Document.id) == Passage.document_id)
        .where(col(Passage.id).in_(ranked))
        .options(defer(Document.contents))  # pyright: ignore[reportArgumentType]
    )
    found = {row[0]: row for row in rows}
    return [Hit(*found[key], s.similarity, s.text, s.final) for key, s in ranked.items() if key in found]
