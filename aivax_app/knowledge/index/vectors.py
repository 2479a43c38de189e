"""Stores the vectors of passages and finds the nearest. Nothing else knows how they are searched."""

from collections.abc import Collection as Several
from collections.abc import Sequence

from sqlalchemy import update
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from aivax_app.knowledge.index import vectors_in_memory, vectors_in_postgres
from aivax_app.knowledge.tables import Collection, Passage
from aivax_app.store.database import Db, is_postgres


def put(db: Db, tag: str, embedded: Sequence[tuple[Passage, bytes]]) -> None:
    for collection_id in sorted({passage.collection_id for passage, _ in embedded}):
        advanced = update(Collection).filter_by(id=collection_id).values(revision=Collection.revision + 1)
        stamp = {"revision": db.scalar(advanced.returning(col(Collection.revision))), "vector_model": tag}
        rows = [stamp | {"id": p.id, "vector": v} for p, v in embedded if p.collection_id == collection_id]
        db.exec(update(Passage), params=rows)


def nearest(
    db: Db,
    collection_ids: Sequence[str],
    tag: str,
    vector: bytes,
    limit: int,
    *,
    also: Several[int] = (),
    among: SelectOfScalar[int] | None = None,
) -> dict[int, float]:
    """Similarities by passage id, for at least the `limit` nearest and for those in `also`.

    Only vectors of the model `tag` are compared. `among` selects the passage ids that may be nearest,
    by a WHERE clause alone.
    """
    search = vectors_in_postgres if is_postgres() else vectors_in_memory
    return search.nearest(db, collection_ids, tag, vector, limit, also, among)


def cosines(db: Db, passage_ids: Several[int], tag: str, vector: bytes) -> dict[int, float]:
    """For a few passages, without a search of the rest."""
    if is_postgres():
        return vectors_in_postgres.cosines(db, passage_ids, tag, vector)
    import numpy as np

    stored = select(Passage.id, Passage.vector).where(
        col(Passage.id).in_(passage_ids), Passage.vector_model == tag
    )
    return {
        passage_id: float(np.frombuffer(other, "<f4") @ np.frombuffer(vector, "<f4"))
        for passage_id, other in db.exec(stored)
        if other and len(other) == len(vector)
    }
