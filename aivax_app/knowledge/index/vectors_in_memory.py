"""Finds the nearest passages on SQLite, in a copy of the vectors of each collection that is searched.

The collection's revision says what the copy lacks. Deleted passages are noticed when they would be returned.
"""

import threading
from collections.abc import Collection as Several
from collections.abc import Sequence

from sqlalchemy import func
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from aivax_app.knowledge.tables import Collection, Passage
from aivax_app.store.database import Db, reads

_ROWS_PER_READ = 2048


class _Copy:
    def __init__(self, collection_id: str, tag: str, size: int) -> None:
        from aivax_app.knowledge.index.vector_matrix import Matrix

        self.space = (tag, size)
        self.matrix: Matrix = Matrix()
        self._in_collection = col(Passage.collection_id) == collection_id
        self._lock = threading.Lock()
        self._revision = 0
        self._length_when_pruned = 0

    def catch_up(self, db: Db, revision: int) -> None:
        with self._lock:
            if revision <= self._revision:
                return
            tag, size = self.space
            new = select(Passage.id, Passage.vector).where(
                self._in_collection,
                Passage.revision > self._revision,
                Passage.vector_model == tag,
                func.length(Passage.vector) == size,
            )
            for rows in db.exec(new.execution_options(yield_per=_ROWS_PER_READ)).partitions():
                self.matrix = self.matrix.extended([row[0] for row in rows], [row[1] or b"" for row in rows])
            self._revision = revision
        if len(self.matrix) > 1.5 * self._length_when_pruned:
            self.prune(db, revision)

    def prune(self, db: Db, revision: int) -> None:
        with self._lock:
            # A transaction with an older snapshot would mistake the newest passages for deleted ones.
            if revision == self._revision:
                self.matrix = self.matrix.only(db.exec(select(Passage.id).where(self._in_collection)).all())
                self._length_when_pruned = len(self.matrix)


_copies: dict[str, _Copy] = {}


def nearest(
    db: Db,
    collection_ids: Sequence[str],
    tag: str,
    vector: bytes,
    limit: int,
    also: Several[int],
    among: SelectOfScalar[int] | None,
) -> dict[int, float]:
    allowed = None if among is None else db.exec(among).all()
    found: dict[int, float] = {}
    revisions = select(Collection.id, Collection.revision).where(col(Collection.id).in_(collection_ids))
    for collection_id, revision in db.exec(revisions).all():
        copy = _copies.get(collection_id)
        if copy is None or copy.space != (tag, len(vector)):
            copy = _copies[collection_id] = _Copy(collection_id, tag, len(vector))
        copy.catch_up(db, revision)
        near = copy.matrix.nearest(vector, limit, also, allowed)
        if db.scalar(select(func.count()).where(col(Passage.id).in_(near))) != len(near):
            copy.prune(db, revision)
            near = copy.matrix.nearest(vector, limit, also, allowed)
        found |= near
    return found


@reads
def forget_deleted_collections(db: Db) -> None:
    for collection_id in set(_copies) - set(db.exec(select(Collection.id))):
        _copies.pop(collection_id, None)
