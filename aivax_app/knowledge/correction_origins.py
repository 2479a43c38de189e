"""Whose question each correction answers. Its title is that question: private, and erased with them."""

import re
from collections.abc import Sequence

from sqlmodel import SQLModel, col, select

from aivax_app.core.errors import NotFound
from aivax_app.knowledge import documents
from aivax_app.knowledge.tables import Document
from aivax_app.people import people
from aivax_app.store.columns import owned_by
from aivax_app.store.database import Db

_NAME = re.compile(r"correction-[0-9a-f-]{36}-\d+")
_TITLE_LENGTH = 60


class CorrectionOrigin(SQLModel, table=True):
    """Kept even after the corrected conversation is deleted."""

    __tablename__ = "correction_origin"  # pyright: ignore[reportAssignmentType]

    document_id: str = owned_by("document", primary_key=True)
    person_id: str = owned_by("person", index=True)


def note(db: Db, document_id: str, person_id: str | None) -> None:
    if people.is_erased.within(db, person_id):
        raise NotFound("No such person. They may have been erased.")
    if person_id:
        db.flush()
        db.merge(CorrectionOrigin(document_id=document_id, person_id=person_id))


def of(db: Db, person_ids: Sequence[str]) -> list[Document]:
    theirs = select(Document).join(CorrectionOrigin).where(col(CorrectionOrigin.person_id).in_(person_ids))
    return list(db.exec(theirs.order_by(Document.collection_id, Document.id)))


def delete_of(db: Db, person_ids: Sequence[str]) -> int:
    found = of(db, person_ids)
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
