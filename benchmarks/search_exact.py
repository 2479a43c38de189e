"""The true nearest passages in PostgreSQL, by a scan of every vector, to measure recall against."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from aivax_app.store.database import Db

_VECTORS = (
    "COPY (SELECT id, vector FROM passage WHERE collection_id = %s ORDER BY id) TO STDOUT (FORMAT binary)"
)
_HEADER_BYTES = 4


class ExactScan:
    def __init__(self, db: Db, collection_id: str) -> None:
        cursor: Any = db.connection().connection.cursor()
        ids, packed = [], bytearray()
        with cursor.copy(_VECTORS, [collection_id]) as copy:
            copy.set_types(["int8", "bytea"])
            for passage_id, vector in copy.rows():
                ids.append(passage_id)
                packed += vector[_HEADER_BYTES:]
        self._ids = np.array(ids)
        self._matrix = np.frombuffer(packed, ">f4").byteswap(inplace=True).view("<f4").reshape(len(ids), -1)

    def nearest(self, db: Db, vector: bytes, limit: int, among: sa.Select[Any] | None) -> dict[int, float]:
        scores = self._matrix @ np.frombuffer(vector, "<f4")
        rows = np.arange(len(scores))
        if among is not None:
            rows = self._ids.searchsorted(
                db.scalar(sa.select(sa.func.array_agg(among.subquery().c.id))) or []
            )
        best = rows[np.argpartition(-scores[rows], min(limit, len(rows) - 1))[:limit]]
        return {int(self._ids[at]): float(scores[at]) for at in best}
