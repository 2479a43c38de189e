"""Finds the passages that answer a question."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement
from sqlalchemy.orm import defer
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from aivax_app.core.errors import ProviderFailed, Unavailable
from aivax_app.knowledge.index import deferred, vectors
from aivax_app.knowledge.index.passages import searched_text
from aivax_app.knowledge.tables import Document, IndexState, Passage, passage_index
from aivax_app.providers import embeddings, reranking
from aivax_app.store.database import Db, reads
from aivax_app.store.search.score_fusion import Scores, fuse, in_conversation
from aivax_app.store.search.word_match import Matcher, WordMatch

Mode = Literal["hybrid", "text", "embeddings", "reranked"]
_Matches = tuple[dict[int, WordMatch], dict[int, float]]

_MIN_CANDIDATES = 50
_UNRELATED = Scores(0, None, 0)
STILL_INDEXING = "Some documents are still being indexed, and could be matched only by their words."


class NoVectors(Unavailable):
    """`cause` is kept out of the message, since the caller may hold only a public key."""

    def __init__(self, cause: str) -> None:
        super().__init__("The embedding model is not ready, so only words can be searched for now.")
        self.cause = f"The embedding model is not ready. {cause}"


class Background(NamedTuple):
    """What was said before a question. It `is_needed` if the question does not name its own subject."""

    text: str
    is_needed: bool
    keywords: str
    """Of the question and the text together, for matching by words."""


class _Asked(NamedTuple):
    collection_ids: list[str]
    mode: Mode
    pool: int
    among: SelectOfScalar[int] | None


class _Meaning(NamedTuple):
    vector: bytes
    near: dict[int, float]


class _Query(NamedTuple):
    words: dict[int, WordMatch]
    meaning: _Meaning | None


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
    has_code: bool = False
    rerank: float | None = None
    """The reranking model's score, if it read the passage."""


class Outcome(NamedTuple):
    hits: list[Hit]
    warning: str | None = None
    """For staff: why some of what was searched could not be matched by meaning, or was not reranked."""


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
    background: Background | None = None,
) -> Outcome:
    """The best passages first, each scored by the term that it matches best.

    `where` is about `Document`. `background` goes with the first term.
    """
    terms = list(dict.fromkeys(filter(None, (term.strip() for term in terms))))
    if not (terms and collection_ids) or limit < 1:
        return Outcome([])
    await deferred.make_searchable(collection_ids)
    model = await embeddings.current()
    reranker = await reranking.current() if mode == "reranked" else None
    pool = max(limit, candidates or max(3 * limit, _MIN_CANDIDATES))
    asked = _Asked(list(collection_ids), mode, pool, _passages_where(collection_ids, where))
    # The question goes first, since a long query loses its end.
    texts = [*terms, f"{terms[0]}\n{background.text}"] if background else terms
    # Together, since most of the work of matching by meaning is done outside the interpreter.
    (meanings, warning), (words, unfinished) = await asyncio.gather(
        _match_meaning(asked, model, texts),
        _match_words(asked, [*terms, background.keywords] if background else terms),
    )
    queries = [_Query(found, meanings[at] if meanings else None) for at, found in enumerate(words)]
    wanted = max(limit, reranker.passages) if reranker else limit
    hits = await _find(mode, model, queries, background, wanted, min_score or 0)
    if reranker and len(hits) > 1:
        try:
            hits = await _reranked(
                hits, "\n".join([background.text, *terms] if background else terms), reranker
            )
        except ProviderFailed as failure:
            warning = warning or f"The first order stands, because the reranker failed. {failure.cause}"
    waiting = STILL_INDEXING if unfinished - {IndexState.FAILED} else None
    return Outcome(hits[:limit], warning or waiting)


def _passages_where(
    collection_ids: Sequence[str], where: ColumnElement[bool] | None
) -> SelectOfScalar[int] | None:
    if where is None:
        return None
    documents = select(Document.id).where(col(Document.collection_id).in_(collection_ids), where)
    return select(Passage.id).where(col(Passage.document_id).in_(documents))


async def _match_meaning(
    asked: _Asked, model: embeddings.EmbeddingSettings, texts: list[str]
) -> tuple[list[_Meaning] | None, str | None]:
    """The passages near each text, or a warning that says why there are none."""
    if asked.mode == "text":
        return None, None
    try:
        embedded = await embeddings.query_vectors(model, texts)
    except ProviderFailed as failure:
        if asked.mode == "embeddings":
            raise NoVectors(failure.cause) from None
        return None, f"Only words were matched, because the embedding model did not answer. {failure.cause}"
    return await _nearest(asked, model.tag, embedded), None


@reads
def _nearest(db: Db, asked: _Asked, tag: str, embedded: list[bytes]) -> list[_Meaning]:
    collection_ids, _, pool, among = asked
    return [
        _Meaning(one, vectors.nearest(db, collection_ids, tag, one, pool, among=among)) for one in embedded
    ]


@reads
def _match_words(db: Db, asked: _Asked, texts: list[str]) -> tuple[list[dict[int, WordMatch]], set[str]]:
    """Also returns the states of unfinished documents, for which a search by meaning falls back on words."""
    collection_ids, mode, pool, among = asked
    unfinished = _unfinished_states(db, collection_ids) if mode == "embeddings" else set()
    if mode == "embeddings" and not unfinished:
        return [{} for _ in texts], unfinished
    matcher = Matcher(db, passage_index, collection_ids, among)
    return [matcher.best(text, pool) for text in texts], unfinished


@reads
def _find(
    db: Db,
    mode: Mode,
    model: embeddings.EmbeddingSettings,
    queries: list[_Query],
    background: Background | None,
    limit: int,
    min_score: float,
) -> list[Hit]:
    """With a `background`, the last query is the first one joined to it."""

    def matches(query: _Query, also: Iterable[int] = ()) -> _Matches:
        words, meaning = query
        if not meaning:
            return words, {}
        others = {*words, *also} - meaning.near.keys()
        return words, meaning.near | vectors.cosines(db, others, model.tag, meaning.vector)

    def fused(words: dict[int, WordMatch], near: dict[int, float]) -> dict[int, Scores]:
        if mode == "embeddings":
            words = {passage_id: match for passage_id, match in words.items() if passage_id not in near}
        return fuse(words, {passage_id: model.similarity(cosine) for passage_id, cosine in near.items()})

    def scored(query: _Query, joined: _Query | None) -> dict[int, Scores]:
        words, near = matches(query)
        # A code names its subject, whatever came before.
        if not (joined and background) or any(match.has_code for match in words.values()):
            return fused(words, near)
        joined_words, joined_near = matches(joined, also=near)
        if not background.is_needed:
            joined_words = {key: match._replace(has_code=False) for key, match in joined_words.items()}
        if query.meaning:
            near |= vectors.cosines(db, joined_near.keys() - near.keys(), model.tag, query.meaning.vector)
        alone, together = fused(words, near), fused(joined_words, joined_near)
        combined = partial(in_conversation, is_needed=background.is_needed)
        return {
            key: combined(alone.get(key, _UNRELATED), together.get(key, _UNRELATED))
            for key in alone | together
        }

    best: dict[int, Scores] = {}
    joined = queries.pop() if background else None
    for query in queries:
        for passage_id, scores in scored(query, joined if query is queries[0] else None).items():
            if scores.final >= min_score and scores.final > best.get(passage_id, _UNRELATED).final:
                best[passage_id] = scores
    return _hits(db, dict(sorted(best.items(), key=lambda item: (-item[1].final, item[0]))[:limit]))


async def _reranked(hits: list[Hit], question: str, reranker: reranking.RerankerSettings) -> list[Hit]:
    """Each passage takes the final score of its new place, so that scores still fall and keep their scale."""
    read = hits[: reranker.passages]
    scores = await reranking.scores(reranker, question, [searched_text(h.heading, h.content) for h in read])
    judged = [replace(hit, rerank=score) for hit, score in zip(read, scores, strict=True)]
    # A model cannot tell one code from the next.
    judged.sort(key=lambda hit: (hit.has_code, hit.rerank), reverse=True)
    return [
        *(replace(hit, final=was.final) for hit, was in zip(judged, read, strict=True)),
        *hits[len(read) :],
    ]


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
    return [
        Hit(*found[key], s.similarity, s.text, s.final, s.has_code)
        for key, s in ranked.items()
        if key in found
    ]
