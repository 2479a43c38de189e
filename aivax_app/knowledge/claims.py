"""A claim records that a source, such as a file or a site, contains a document.

A document is deleted when its last claim is withdrawn. Callers that write must hold the collection's lock.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, exists, func, update
from sqlmodel import col, select

from aivax_app.knowledge.tables import Claim, Document
from aivax_app.store.database import Db, insert, reads

_STAFF_OR_API = ""
"""The source name for a document that staff or the API added before any import named it."""


class Claimant(NamedTuple):
    source: str
    import_id: str | None = None
    page: str | None = None


def add(
    db: Db, claimant: Claimant, claimed: Sequence[Document], *, never_imported: Sequence[Document]
) -> None:
    db.flush()
    owners = [(one, Claimant(_STAFF_OR_API)) for one in never_imported]
    owners += [(one, claimant) for one in claimed]
    rows = [
        {"document_id": document.id, "collection_id": document.collection_id} | owner._asdict()
        for document, owner in owners
    ]
    new = insert(Claim)
    renewed = {"import_id": new.excluded.import_id, "page": new.excluded.page}
    db.exec(new.on_conflict_do_update(index_elements=["document_id", "source"], set_=renewed), params=rows)


def renew(db: Db, claimant: Claimant, document_ids: Sequence[str]) -> int:
    """Marks the claims as found by this import. Returns how many it had not found yet."""
    these = update(Claim).filter_by(source=claimant.source).where(col(Claim.document_id).in_(document_ids))
    stale = these.where(col(Claim.import_id).is_distinct_from(claimant.import_id))
    return db.exec(stale.values(import_id=claimant.import_id)).rowcount


def withdraw(db: Db, source: str, document_ids: Sequence[str]) -> int:
    """Removes the source's claims, and deletes the documents left with none. Returns that number."""
    db.exec(delete(Claim).filter_by(source=source).where(col(Claim.document_id).in_(document_ids)))
    these, its = col(Document.id).in_(document_ids), col(Claim.document_id) == Document.id
    removed = db.exec(delete(Document).where(these, ~exists().where(its))).rowcount
    another = select(func.nullif(func.max(Claim.source), _STAFF_OR_API)).where(its).scalar_subquery()
    db.exec(update(Document).where(these, col(Document.source) == source).values(source=another))
    return removed


@reads
def of_source(
    db: Db, collection_id: str, source: str, *, except_import: str | None = None
) -> dict[str, str | None]:
    """The page address of each document that the source claims, by document id."""
    found = select(Claim.document_id, Claim.page).filter_by(collection_id=collection_id, source=source)
    if except_import:
        found = found.where(col(Claim.import_id).is_distinct_from(except_import))
    return dict(db.exec(found).all())


def count_earlier(db: Db, collection_id: str, source: str, import_id: str) -> int:
    """Counts the source's documents that this import has not stored."""
    all_of_it = select(func.count()).select_from(Claim).filter_by(collection_id=collection_id, source=source)
    return db.scalar(all_of_it.where(col(Claim.import_id).is_distinct_from(import_id))) or 0


def stored_by(db: Db, collection_id: str, import_id: str, names: Sequence[str]) -> set[str]:
    """The ids of the documents of these names that the import has stored already."""
    its = exists().where(col(Claim.document_id) == Document.id, col(Claim.import_id) == import_id)
    named = select(Document.id).filter_by(collection_id=collection_id).where(col(Document.name).in_(names))
    return set(db.exec(named.where(its)))
