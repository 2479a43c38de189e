"""Finds the nearest passages with pgvector: a shortlist by the signs of their vectors, then exact scores.

The signs are a thirty-second of a vector's size, and are read from an index alone. An HNSW index would be
quicker among millions, but can miss a passage that is unlike the rest, and allows only one vector length.
"""

from collections.abc import Collection as Several
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Float, Select, cast, column, func, literal
from sqlmodel import col, select

from aivax_app.knowledge.tables import Passage
from aivax_app.store.columns import PgVector, Vector
from aivax_app.store.database import Db

_SHORTEST_LIST = 1000
_LISTED_FOR_EACH_WANTED = 10
# PostgreSQL computes this column, which SQLite does not have.
_SIGNS = column("vector_signs")


def nearest(
    db: Db,
    collection_ids: Sequence[str],
    tag: str,
    vector: bytes,
    limit: int,
    also: Several[int],
    among: Select[Any] | None,
) -> dict[int, float]:
    query = cast(literal(vector, Vector()), PgVector())
    comparable = (Passage.vector_model == tag, func.length(_SIGNS) == len(vector) // 4)
    candidates = select(col(Passage.id)).where(col(Passage.collection_id).in_(collection_ids), *comparable)
    if among is not None:
        candidates = candidates.where(col(Passage.id).in_(among))
    differing_signs = _SIGNS.op("<~>")(select(func.binary_quantize(query)).scalar_subquery())
    shortlist = candidates.order_by(differing_signs).limit(
        max(_SHORTEST_LIST, _LISTED_FOR_EACH_WANTED * limit)
    )
    similarity = (-col(Passage.vector).op("<#>", return_type=Float)(query)).label("similarity")
    scores = select(col(Passage.id), similarity)
    best = scores.where(col(Passage.id).in_(shortlist.correlate(None))).order_by(similarity.desc())
    others = scores.where(col(Passage.id).in_(also), *comparable)
    return dict([*db.exec(best.limit(limit)), *db.exec(others)])
