"""Finds again the passages that an answer cited.

An answer stores a digest of each passage and no copy, so text that is deleted or changed stops being shown.
"""

import hashlib
from collections.abc import Collection as Group
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import func
from sqlalchemy.orm import defer
from sqlmodel import col, select

from aivax_app.core.messages import PassageMark
from aivax_app.knowledge import corrections, excerpts, originals
from aivax_app.knowledge.filters.matching import Scope, allows_all
from aivax_app.knowledge.index import passages
from aivax_app.knowledge.tables import Claim, Collection, Document, IndexState, Original, Passage
from aivax_app.store.database import Db, reads

Loss = Literal["changed", "removed"]

_BETWEEN_HEADINGS = " › "


@dataclass(frozen=True)
class Cited:
    text: str
    headings: str
    """Those above the passage, without the document's title."""
    original: Original | None
    """The uploaded file, if the collection allows opening it."""
    page: int | None


def mark(document: Document, text: str) -> PassageMark:
    return PassageMark(document_id=document.id, length=len(text), digest=_digest(text))


@reads
def find(
    db: Db, marks: Sequence[PassageMark], collection_ids: Group[str], scope: Scope | None = None
) -> list[Cited | Loss]:
    """A passage outside `collection_ids` or `scope` counts as removed."""
    return [_find(db, one, collection_ids, scope) for one in marks]


def _find(db: Db, wanted: PassageMark, collection_ids: Group[str], scope: Scope | None) -> Cited | Loss:
    found = db.exec(
        select(Document, Collection.open_files)
        .join(Collection, col(Collection.id) == Document.collection_id)
        .where(Document.id == wanted.document_id, col(Collection.id).in_(collection_ids))
        .options(defer(Document.contents))  # pyright: ignore[reportArgumentType]
    ).first()
    if found is None or not allows_all(db, scope, col(Document.id) == wanted.document_id):
        return "removed"
    document, opens_files = found
    if (passage := _passage(db, document, wanted)) is None:
        return "changed"
    heading, text = passage
    original = None
    if opens_files and document.source and _may_read_source(db, document, scope):
        stored = originals.of_sources.within(db, document.collection_id, [document.source])
        original = stored.get(document.source)
    page = document.meta.get("page")
    return Cited(text, _headings(document, heading, text), original, page if type(page) is int else None)


def _may_read_source(db: Db, document: Document, scope: Scope | None) -> bool:
    """A file holds all its documents, so it opens only if the filter lets the visitor read each."""
    its = select(Claim.document_id).filter_by(collection_id=document.collection_id, source=document.source)
    return allows_all(db, scope, col(Document.id).in_(its))


def _passage(db: Db, document: Document, wanted: PassageMark) -> tuple[str, str] | None:
    if document.index_state == IndexState.QUEUED:
        # Its stored passages are still those of its earlier text.
        candidates = [(one.heading, one.content) for one in passages.split(document.title, document.contents)]
    else:
        its = select(Passage.heading, Passage.content).where(Passage.document_id == document.id)
        candidates = db.exec(its.where(func.length(Passage.content) == wanted.length)).all()
    for heading, text in candidates:
        if _digest(text) == wanted.digest:
            return heading, text
    # A document that came by its reference was shown from its beginning, and not as a passage.
    beginning = select(func.substr(Document.contents, 1, excerpts.MAX_LENGTH))
    text = db.scalar(beginning.where(Document.id == wanted.document_id)) or ""
    return ("", text) if _digest(text) == wanted.digest else None


def _headings(document: Document, heading: str, text: str) -> str:
    """Empty unless the title can be told apart and left out, since a correction's title is private."""
    title = f"{document.title}{_BETWEEN_HEADINGS}" if document.title else ""
    if corrections.is_correction(document) or not heading.startswith(title):
        return ""
    above = heading.removeprefix(title).split(_BETWEEN_HEADINGS)
    return _BETWEEN_HEADINGS.join(one for one in above if one not in text)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
