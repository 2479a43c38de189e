"""The tags and metadata that every document of a source gets, for filters to choose by.

They are kept apart from the import, so they can be set before it and hold for each later one.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import pydantic
import sqlalchemy as sa
from sqlmodel import Field, SQLModel, select

from aivax_app.accounts import audit
from aivax_app.core.wire import Distinct, Wire
from aivax_app.knowledge import collections
from aivax_app.knowledge.documents import Metadata, NewDocument
from aivax_app.knowledge.tables import Document
from aivax_app.store.columns import json_object, now, owned_by, text
from aivax_app.store.database import Db, reads, writes


class SourceLabels(SQLModel, table=True):
    __tablename__ = "source_labels"  # pyright: ignore[reportAssignmentType]

    collection_id: str = owned_by("collection", primary_key=True)
    source: str = text(primary_key=True)
    tags: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    meta: dict[str, Any] = json_object()


class Labels(Wire):
    source: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1, max_length=2048)]
    tags: Annotated[collections.Tags, Distinct] = pydantic.Field(default_factory=list)
    metadata: Metadata = pydantic.Field(default_factory=dict)


@reads
def list_all(db: Db, collection_id: str) -> list[Labels]:
    collections.get.within(db, collection_id)
    rows = db.exec(select(SourceLabels).filter_by(collection_id=collection_id).order_by(SourceLabels.source))
    return [Labels(source=row.source, tags=row.tags, metadata=row.meta) for row in rows]


@writes
def put(db: Db, collection_id: str, new: Labels) -> int:
    """Replaces the source's labels, on its documents too. Returns how many of those changed."""
    collection = collections.get.within(db, collection_id, lock=True)
    key = {"collection_id": collection_id, "source": new.source}
    row = db.get(SourceLabels, key) or SourceLabels(collection_id=collection_id, source=new.source)
    changes = []
    for document_id, tags, meta in db.exec(
        select(Document.id, Document.tags, Document.meta).filter_by(**key)
    ):
        own_tags = [tag for tag in tags if tag not in row.tags]
        own_meta = {name: value for name, value in meta.items() if name not in row.meta}
        labelled = {"tags": _merged(own_tags, new.tags), "meta": own_meta | new.metadata}
        if labelled != {"tags": tags, "meta": meta}:
            changes.append({"id": document_id, "updated_at": now(), **labelled})
    if changes:
        db.exec(sa.update(Document), params=changes)
    if new.tags or new.metadata:
        row.tags, row.meta = new.tags, new.metadata
        db.add(row)
    else:
        db.exec(sa.delete(SourceLabels).filter_by(**key))
    audit.record.within(db, None, "source.labelled", collection.name, new.source)
    return len(changes)


def applied(db: Db, collection_id: str, source: str, batch: Sequence[NewDocument]) -> list[NewDocument]:
    """The source's metadata wins over a document's own. The caller must hold the collection's lock."""
    row = db.get(SourceLabels, {"collection_id": collection_id, "source": source})
    if row is None:
        return list(batch)
    return [
        new.model_copy(update={"tags": _merged(new.tags, row.tags), "metadata": new.metadata | row.meta})
        for new in batch
    ]


def _merged(own: list[str], added: list[str]) -> list[str]:
    return [*(tag for tag in own if tag not in added), *added]
