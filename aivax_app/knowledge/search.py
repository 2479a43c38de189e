"""Finds the passages that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement
from sqlalchemy.orm import defer
from sqlmodel import col, select

from aivax_app.core.errors import ProviderFailed, Unavailable
from aivax_app.knowledge.index import deferred, vectors
from aivax_app.knowledge.tables import Document, IndexState, Passage, passage_index
from aivax_app.providers import embeddings
from aivax_app.store.database import Db, reads
from aivax_app.store.search.score_fusion import Scores, fuse
from aivax_app.store.search.word_match import best_matches

Mode = Literal["hybrid", "text", "embeddings"]

_MIN_CANDIDATES = 50
_UNRELATED = Scores(0, None, 0)
_STILL_INDEXING = "Some documents are still being indexed, and could be matched only by their words."


class NoVectors(Unavailable):
    """`cause` is kept out of the message, since the caller may hold only a public key."""

    def __init__(self, cause: str) -> None:
        super().__init__("The embedding model is not ready, so only words can be searched for now.")
        self.cause = f"The embedding model is not ready. {cause}"


class _Query(NamedTuple):
    text: str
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


class Outcome(NamedTuple):
    hits: list[Hit]
    warning: str | None = None
    """For staff: why some of what was searched could not be matched by meaning."""


async def search(collection_ids: Sequence[str], terms: Sequence[str], **options: Any) -> list[Hit]:
    """As `explained`, without the warning."""
    return (await explained(collection_ids, terms, **options)).hits


async def explained(
    collection_ids: Sequence[str],
    terms: Sequence[str],
    *,
    limit: int,
    min_score: float | None = None,
    candidates: int | None = None,
    mode: Mode = "hybrid",
    where: ColumnElement[bool] | None = None,
) -> Outcome:
    """The best passages first, each scored by the term that it matches best. `where` is about `Document`."""
    terms = list(dict.fromkeys(filter(None, (term.strip() for term in terms))))
    if not (terms and collection_ids) or limit < 1:
        return Outcome([])
    await deferred.make_searchable(collection_ids)
    model = await embeddings.current()
    embedded = warning = None
    try:
        embedded = None if mode == "text" else await embeddings.query_vectors(model, terms)
    except ProviderFailed as failure:
        if mode == "embeddings":
            raise NoVectors(failure.cause) from None
        warning = f"Only words were matched, because the embedding model did not answer. {failure.cause}"
    queries = [_Query(term, model.tag, embedded[at] if embedded else None) for at, term in enumerate(terms)]
    pool = max(limit, candidates or max(3 * limit, _MIN_CANDIDATES))
    found = await _find(list(collection_ids), queries, mode, limit, min_score or 0, pool, where)
    return Outcome(found.hits, warning or found.warning)


@reads
def _find(
    db: Db,
    collection_ids: list[str],
    queries: list[_Query],
    mode: Mode,
    limit: int,
    min_score: float,
    pool: int,
    where: ColumnElement[bool] | None,
) -> Outcome:
    among = None
    if where is not None:
        documents = select(Document.id).where(col(Document.collection_id).in_(collection_ids), where)
        among = select(Passage.id).where(col(Passage.document_id).in_(documents))
    # A search by meaning falls back on words for the passages that have no vector yet.
    unfinished = _unfinished_states(db, collection_ids) if mode == "embeddings" else set()
    uses_words = mode != "embeddings" or bool(unfinished)
    best: dict[int, Scores] = {}
    for text, tag, vector in queries:
        words = best_matches(db, passage_index, text, collection_ids, pool, among) if uses_words else {}
        near = (
            vectors.nearest(db, collection_ids, tag, vector, pool, also=words, among=among) if vector else {}
        )
        if mode == "embeddings":
            words = {passage_id: match for passage_id, match in words.items() if passage_id not in near}
        for passage_id, scores in fuse(words, near).items():
            if scores.final >= min_score and scores.final > best.get(passage_id, _UNRELATED).final:
                best[passage_id] = scores
    hits = _hits(db, dict(sorted(best.items(), key=lambda item: (-item[1].final, item[0]))[:limit]))
    return Outcome(hits, _STILL_INDEXING if unfinished - {IndexState.FAILED} else None)


def _unfinished_states(db: Db, collection_ids: list[str]) -> set[str]:
    states = [state.value for state in IndexState if state != IndexState.INDEXED]
    found = select(Document.index_state).where(
        col(Document.collection_id).in_(collection_ids), col(Document.index_state).in_(states)
    )
    return set(db.exec(found.distinct()))


def _hits(db: Db, ranked: dict[int, Scores]) -> list[Hit]:
    rows = db.exec(
        select(Passage.id, Passage.content, Passage.heading, Document)
        .join(Document, col(Document.id) == Passage.document_id)
        .where(col(Passage.id).in_(ranked))
        .options(defer(Document.contents))  # pyright: ignore[reportArgumentType]
    )
    found = {row[0]: row for row in rows}
    return [Hit(*found[key], s.similarity, s.text, s.final) for key, s in ranked.items() if key in found]
