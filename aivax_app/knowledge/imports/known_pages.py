"""What a source's pages held when they were last read, so that the next import can ask only for changes."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel, col, select

from aivax_app.knowledge.tables import Claim, Document
from aivax_app.store.columns import created, json_object, now, owned_by, text
from aivax_app.store.database import Db, reads

# After this a page is read whole again, in case its server's validators are wrong or our readers are better.
TRUSTED_FOR = timedelta(days=30)
# Their ids must fit in one statement.
_MOST_DOCUMENTS = 2000


class KnownPage(SQLModel, table=True):
    __tablename__ = "import_page"  # pyright: ignore[reportAssignmentType]

    # A hash of the next three, which together are too long for a PostgreSQL index.
    id: str = text(primary_key=True)
    collection_id: str = owned_by("collection", index=True)
    source: str = text()
    url: str = text()
    # The address that led here, before any redirect.
    listed_as: str = text()
    # The headers of a conditional request.
    conditions: dict[str, str] = json_object()
    document_ids: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    # Compressed JSON, since every page of a site repeats the links of its menu.
    outline: bytes = Field(sa_type=sa.LargeBinary)
    read_at: datetime = created()


def packed(outline: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(outline).encode())


def unpacked(outline: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompress(outline))


def key(collection_id: str, source: str, url: str) -> str:
    return hashlib.sha256(f"{collection_id} {source} {url}".encode()).hexdigest()


@reads
def reusable(db: Db, collection_id: str, source: str, url: str) -> KnownPage | None:
    """The page, if a 304 would do: none of its documents was edited or deleted since it was read."""
    page = db.get(KnownPage, key(collection_id, source, url))
    if page is None or not page.conditions or page.read_at < now() - TRUSTED_FOR:
        return None
    its = (col(Claim.document_id) == Document.id) & (col(Claim.source) == source)
    intact = select(sa.func.count()).select_from(Document).join(Claim, its)
    intact = intact.where(col(Document.id).in_(page.document_ids), Document.updated_at <= page.read_at)
    return page if db.scalar(intact) == len(page.document_ids) else None


@reads
def listed(db: Db, collection_id: str, source: str) -> dict[str, str]:
    """The address that led to each page, by the page's own address."""
    found = select(KnownPage.url, KnownPage.listed_as).filter_by(collection_id=collection_id, source=source)
    return dict(db.exec(found.order_by(col(KnownPage.url))).all())


def keep(db: Db, page: KnownPage, document_ids: Sequence[str]) -> None:
    page.read_at = now()
    if len(document_ids) > _MOST_DOCUMENTS:
        page.conditions = {}
    else:
        page.document_ids = list(document_ids)
    db.merge(page)


def forget_unclaimed(db: Db, collection_id: str, source: str) -> None:
    claimed = select(Claim.page).filter_by(collection_id=collection_id, source=source)
    ours = sa.delete(KnownPage).filter_by(collection_id=collection_id, source=source)
    db.exec(ours.where(col(KnownPage.url).not_in(claimed.where(col(Claim.page).is_not(None)))))
