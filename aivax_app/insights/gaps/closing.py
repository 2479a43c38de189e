"""Closes a gap when its questions find its answer in the gateway's live knowledge."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlmodel import col, select

from aivax_app.core.errors import NotFound, Unavailable
from aivax_app.gateway import drafts, gateways
from aivax_app.gateway.gateways import Gateway
from aivax_app.insights.gaps import gaps, searches
from aivax_app.insights.gaps.gaps import Asked
from aivax_app.insights.gaps.tables import Gap, GapQuestion
from aivax_app.insights.tables import Question
from aivax_app.jobs.idleness import unless_empty
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

CLOSING_PERCENT = 80
"""Less than all, since grouping by meaning lets in the odd question about something else."""

Place = Literal["live", "draft", "unused"]

_MOST_OFFERED = 200
_ADOPTING_SCORE = 0.5
_INDEXING = (IndexState.QUEUED, IndexState.EMBEDDING)
_SEARCH_SETTINGS = {
    "knowledge_filter",
    "knowledge_base_maximum_results",
    "knowledge_base_minimum_score",
    "knowledge_use_references",
    "reranker_name",
}


@dataclass(frozen=True)
class Answered:
    """A gap that has an answer, and the settings under which that is searched for."""

    gap: Gap
    place: Place
    gateway: Gateway
    changed_at: datetime
    """When the answer or the live gateway last changed."""
    mark: str
    is_indexing: bool

    @property
    def is_checked(self) -> bool:
        return self.mark == self.gap.checked_mark and not self.is_indexing


class _Knowledge(NamedTuple):
    gateway: Gateway
    changed_at: datetime | None
    mark: str


@reads
def answered(db: Db, gap_id: str | None = None) -> list[Answered]:
    live, drafted = cache(partial(gateways.get.within, db)), cache(partial(drafts.as_drafted.within, db))
    query = select(Gap, Document.collection_id, Document.updated_at, Document.index_state).join(Document)
    found = []
    for gap, collection_id, updated_at, state in db.exec(query.where(Gap.id == gap_id) if gap_id else query):
        gateway, place = live(gap.gateway_id), "live"
        changed_at = max(updated_at, gateway.updated_at)
        if collection_id not in _collections(gateway):
            gateway = drafted(gap.gateway_id)
            place = "draft" if collection_id in _collections(gateway) else "unused"
        settings = gateway.parameters.model_dump_json(include=_SEARCH_SETTINGS)
        mark = _mark(gap.document_id, changed_at if gap.reopened_at else updated_at, place, settings)
        found.append(Answered(gap, place, gateway, changed_at, mark, state in _INDEXING))
    return found


def has_unchecked(db: Db) -> bool:
    return not all(one.is_checked for one in answered.within(db))


@unless_empty(Gap)
async def check_gap_answers() -> None:
    """Checks each gap whose answer, search settings or questions have changed."""
    for one in await answered():
        if not (one.is_checked or one.is_indexing):
            # It stays unchecked, and so is tried again. A failing embedding model has an alert of its own.
            with suppress(Unavailable, NotFound):
                await _check(one)


@writes
def check_again(db: Db, gap_id: str) -> None:
    """For changes that no mark shows, such as new documents that outrank the answer."""
    gaps.get.within(db, gap_id, lock=True).checked_mark = ""


def forget_answer(db: Db, gap: Gap) -> None:
    """The same document is not adopted again until the gateway's knowledge changes."""
    gap.document_id = gap.found_at = gap.reopened_at = None
    gap.checked_mark = _knowledge(db, gap.gateway_id).mark
    db.flush()


async def adopt_and_check() -> None:
    await _adopt_new_documents()
    await check_gap_answers()


async def _adopt_new_documents() -> None:
    """An answer may be added on the Knowledge page too. It must then be the best match, and a good one."""
    for gap, gateway, last_asked, mark in await _with_newer_knowledge():
        with suppress(Unavailable, NotFound):
            questions = await gaps.questions_of(gap.id)
            best = await _best_match(gateway, questions[0]) if questions else None
            if best and await _is_newer(best, last_asked):
                finding = sum([await _best_match(gateway, question) == best for question in questions])
                await _adopt(gap.id, best if is_enough(finding, len(questions)) else None, mark)
            else:
                await _adopt(gap.id, None, mark)


def is_enough(finding: int, searched: int) -> bool:
    return finding > 0 and finding * 100 >= searched * CLOSING_PERCENT


async def _check(one: Answered) -> None:
    finds: dict[str, bool] = {}
    for question in await gaps.questions_of(one.gap.id):
        shown = [] if one.place == "unused" else await searches.shown_for(one.gateway, question)
        finds[question.id] = any(passage.document_id == one.gap.document_id for passage in shown)
    await _store(one, finds)


@writes
def _store(db: Db, searched: Answered, finds: dict[str, bool]) -> None:
    gap = gaps.get.within(db, searched.gap.id, lock=True)
    is_current = [one.mark for one in answered.within(db, gap.id)] == [searched.mark]
    if not is_current or {question.id for question in gaps.questions_of.within(db, gap.id)} != finds.keys():
        return
    key = col(GapQuestion.question_id)
    result = sa.case((key.in_(finds), key.in_([id for id, found in finds.items() if found])))
    db.exec(sa.update(GapQuestion).filter_by(gap_id=gap.id).values(finds_answer=result))
    # Questions that failed with this very answer and these settings outweigh a search that succeeds.
    if gap.reopened_at and searched.changed_at > gap.reopened_at:
        gap.found_at = gap.reopened_at = None
    is_found = searched.place == "live" and is_enough(sum(finds.values()), len(finds))
    gap.found_at = (gap.found_at or now()) if is_found else None
    db.flush()
    gap.checked_mark = answered.within(db, gap.id)[0].mark


@reads
def _with_newer_knowledge(db: Db) -> list[tuple[Gap, Gateway, datetime, str]]:
    """Among the largest gaps with no answer, those last asked before their gateway's knowledge changed."""
    knowledge = cache(partial(_knowledge, db))
    largest = (
        select(Gap, sa.func.max(Question.asked_at))
        .join(GapQuestion, col(GapQuestion.gap_id) == Gap.id)
        .join(Question, col(Question.id) == GapQuestion.question_id)
        .where(col(Gap.document_id).is_(None), col(Gap.dismissed_at).is_(None))
        .group_by(Gap.id)
        .order_by(sa.func.count().desc(), Gap.id)
    )
    found = []
    for gap, last_asked in db.exec(largest.limit(_MOST_OFFERED)).all():
        gateway, changed_at, mark = knowledge(gap.gateway_id)
        if changed_at and changed_at > last_asked and mark != gap.checked_mark:
            found.append((gap, gateway, last_asked, mark))
    return found


def _knowledge(db: Db, gateway_id: str) -> _Knowledge:
    gateway = gateways.get.within(db, gateway_id)
    indexed = select(sa.func.max(Document.updated_at)).where(Document.index_state == IndexState.INDEXED.value)
    changed_at = db.scalar(indexed.where(col(Document.collection_id).in_(_collections(gateway))))
    return _Knowledge(gateway, changed_at, _mark(changed_at, _collections(gateway)))


async def _best_match(gateway: Gateway, question: Asked) -> str | None:
    shown = await searches.shown_for(gateway, question)
    return shown[0].document_id if shown and shown[0].score >= _ADOPTING_SCORE else None


@reads
def _is_newer(db: Db, document_id: str, moment: datetime) -> bool:
    """An edit does not count: an older document was the best match before too, and did not answer."""
    return bool(
        db.scalar(select(Document.id).where(Document.id == document_id, Document.created_at > moment))
    )


@writes
def _adopt(db: Db, gap_id: str, document_id: str | None, mark: str) -> None:
    gap = gaps.get.within(db, gap_id, lock=True)
    if gap.document_id is None:
        remaining = select(Document.id).where(Document.id == document_id)
        gap.document_id = db.scalar(remaining.with_for_update(read=True, key_share=True))
        gap.checked_mark, gap.found_at, gap.reopened_at = mark, None, None


def _collections(gateway: Gateway) -> list[str]:
    return [str(one) for one in gateway.parameters.knowledge_collections]


def _mark(*values: Any) -> str:
    return hashlib.blake2b(" ".join(map(str, values)).encode(), digest_size=12).hexdigest()
