"""Collections hold documents, and a document is searched by its passages.

A writer that locks several of these takes them in that order: collection, document, passage.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from aivax_app.store.columns import (
    Entity,
    Vector,
    counter,
    created,
    json_object,
    owned_by,
    serial_id,
    text,
)
from aivax_app.store.search.text_search import TextIndex


class IndexState(StrEnum):
    QUEUED = "queued"
    EMBEDDING = "embedding"
    """Already searchable by its words, and waiting for its vectors."""
    INDEXED = "indexed"
    FAILED = "failed"
    DEFERRED = "deferred"
    """Stored, and queued only when it is first needed. See `index/deferred.py`."""


class Collection(Entity, table=True):
    name: str = text()
    context: str = text("")
    tags: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    # Whether uploaded files are kept, and citations may open them.
    open_files: bool = Field(default=False, sa_column_kwargs={"server_default": sa.false()})
    # Incremented by each write of vectors, so that a process can tell what its in-memory copy lacks.
    revision: int = counter()
    updated_at: datetime = created()


class Document(Entity, table=True):
    __table_args__ = (
        sa.UniqueConstraint("collection_id", "name"),
        sa.Index(None, "collection_id", "index_state"),
        sa.Index(None, "collection_id", "source"),
        sa.Index(None, "index_state", "id"),
    )

    collection_id: str = owned_by("collection")
    name: str = text()
    title: str | None = text(None)
    url: str | None = text(None)
    reference: str | None = text(None, index=True)
    tags: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    # SQLAlchemy keeps the name `metadata` for itself.
    meta: dict[str, Any] = json_object()
    # The file or address that it was last imported from, for display. `Claim` has them all.
    source: str | None = text(None)
    updated_at: datetime = created()

    # Only the modules in `index/` write these.
    content_hash: str = text("")
    index_state: str = text(IndexState.QUEUED.value)
    index_error: str | None = text(None)
    index_attempts: int = counter()
    vector_model: str | None = text(None)
    lease_holder: str | None = text(None)
    lease_until: datetime | None = None

    # Last, because SQLite reads through a long value to reach the columns after it.
    contents: str = text()


class Claim(SQLModel, table=True):
    __tablename__ = "document_claim"  # pyright: ignore[reportAssignmentType]
    __table_args__ = (sa.Index(None, "collection_id", "source", "import_id"),)

    document_id: str = owned_by("document", primary_key=True)
    source: str = text(primary_key=True)
    collection_id: str = text()
    # The import that last found the document in this source.
    import_id: str | None = text(None)
    # The address of the page that it came from.
    page: str | None = text(None)


class Original(Entity, table=True):
    """An uploaded file that is kept. Its id is that of the import that read it."""

    __tablename__ = "original_file"  # pyright: ignore[reportAssignmentType]
    __table_args__ = (sa.UniqueConstraint("collection_id", "source"),)

    collection_id: str = owned_by("collection")
    source: str = text()
    is_pdf: bool = False


class Passage(SQLModel, table=True):
    # Ids are never reused, so a cached vector cannot be mistaken for another passage's.
    __table_args__ = (sa.Index(None, "collection_id", "revision"), {"sqlite_autoincrement": True})

    id: int = serial_id()
    collection_id: str = text()
    document_id: str = owned_by("document", index=True)
    position: int = counter()
    # The document's title and the headings above the passage, which are searched with it.
    heading: str = text("")
    content: str = text()
    # The collection's revision when the vector was written.
    revision: int = counter()
    vector_model: str | None = text(None)
    vector: bytes | None = Field(default=None, sa_type=Vector)


passage_index = TextIndex(Passage)
