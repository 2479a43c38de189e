"""The right answer to a question, written by staff who saw a wrong one.

A correction's title is one person's question. So nobody else is shown it, and it is erased with that person.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import StringConstraints
from sqlmodel import SQLModel, col, select

from aivax_app.core.errors import NotFound
from aivax_app.core.wire import Wire
from aivax_app.knowledge import documents
from aivax_app.knowledge.filters.matching import AUDIENCE, Scope
from aivax_app.knowledge.tables import Collection, Document, IndexState
from aivax_app.people import people
from aivax_app.store.columns import owned_by
from aivax_app.store.database import Db, lock_name, reads, writes

MAX_ANSWER_LENGTH = 20_000

_WAITING = (IndexState.QUEUED, IndexState.EMBEDDING)
_PATIENCE_SECONDS = 5
_NAME = re.compile(r"correction-[0-9a-f-]{36}-\d+")
_TITLE_LENGTH = 60


class CorrectionOrigin(SQLModel, table=True):
    """Whose question a correction answers. Kept even after that conversation is deleted."""

    __tablename__ = "correction_origin"  # pyright: ignore[reportAssignmentType]

    document_id: str = owned_by("document", primary_key=True)
    person_id: str = owned_by("person", index=True)


class Correction(Wire):
    collection_id: str
    question: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=documents.MAX_TITLE_LENGTH)
    ]
    answer: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ANSWER_LENGTH)
    ]


@writes
def save(
    db: Db, key: str, correction: Correction, person_id: str | None = None, scope: Scope | None = None
) -> str:
    """`key` names what is corrected, so that saving again replaces it. Returns the document's id.

    With the `scope` of the conversation, a filter shows the correction only to callers of that same scope.
    """
    delete.within(db, key, but_in=correction.collection_id)
    new = documents.NewDocument(
        name=_name(key),
        title=correction.question,
        contents=correction.answer,
        tags=["correction"],
        metadata={AUDIENCE: scope.audience} if scope else {},
    )
    document_id = documents.upsert.within(db, correction.collection_id, new).id
    if people.is_erased.within(db, person_id):
        raise NotFound("No such person. They may have been erased.")
    if person_id:
        db.flush()
        db.merge(CorrectionOrigin(document_id=document_id, person_id=person_id))
    return document_id


@writes
def delete(db: Db, key: str, *, but_in: str = "") -> list[Collection]:
    """Deletes it from every collection, used by the gateway or not. Returns those that had it."""
    lock_name(db, _name(key))
    others = select(Collection.id).where(Collection.id != but_in)
    found = db.exec(
        select(Document.id, Collection)
        .join(Collection, col(Collection.id) == Document.collection_id)
        .where(col(Document.collection_id).in_(others), Document.name == _name(key))
    ).all()
    for document_id, collection in found:
        documents.delete.within(db, collection.id, document_id)
    return [collection for _, collection in found]


@reads
def saved(db: Db, key: str, collection_ids: list[str]) -> Document | None:
    found = (
        db.scalar(select(Document).filter_by(collection_id=one, name=_name(key))) for one in collection_ids
    )
    return max(filter(None, found), key=lambda document: document.updated_at, default=None)


async def is_searchable(key: str, collection_ids: list[str]) -> bool:
    """Waits briefly for a new correction to be indexed. Also True if there is no such correction."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while (document := await saved(key, collection_ids)) and document.index_state in _WAITING:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
            return True
    return False


def of_people(db: Db, person_ids: Sequence[str]) -> list[Document]:
    theirs = select(Document).join(CorrectionOrigin).where(col(CorrectionOrigin.person_id).in_(person_ids))
    return list(db.exec(theirs.order_by(Document.collection_id, Document.id)))


def delete_of_people(db: Db, person_ids: Sequence[str]) -> int:
    found = of_people(db, person_ids)
    for document in found:
        documents.delete.within(db, document.collection_id, document.id)
    return len(found)


def is_correction(document: Document) -> bool:
    """Recognised by its name or by its tag, since an operator may rename it."""
    return bool(_NAME.fullmatch(document.name)) or ("correction" in document.tags and not document.url)


def public_title(passage: str) -> str:
    """A title that anyone may see, in place of the question: the opening of the answer that staff wrote."""
    words = " ".join(re.sub(r"[#*`]", "", passage[: _TITLE_LENGTH * 4]).split())
    return words if len(words) <= _TITLE_LENGTH else f"{words[:_TITLE_LENGTH].rsplit(' ', 1)[0]}…"


def _name(key: str) -> str:
    return f"correction-{key}"
