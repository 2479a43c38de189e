"""Finds the nearest passages with pgvector.

A large collection is searched by a walk of its HNSW graph, and a few passages by comparing them all. Many
that have no graph, as while it is built, are first shortlisted by the signs of their vectors.
"""

import heapq
from collections.abc import Collection as Several
from collections.abc import Sequence
from math import isqrt
from typing import Any

import sqlalchemy as sa
from sqlmodel import col, select
from sqlmodel.sql.expression import Select

from aivax_app.core.settings import settings
from aivax_app.knowledge.index import vector_graphs
from aivax_app.knowledge.index.vector_graphs import SIGNS, Graph
from aivax_app.knowledge.tables import Passage
from aivax_app.store.columns import PgVector, Vector, any_id
from aivax_app.store.database import Db

# HNSW's `ef_search` is how many candidates a walk keeps. For the same recall, a larger graph needs more.
_BREADTH_BY_ROOT_OF_SIZE = 2
_LEAST_BREADTH = 200
_MOST_BREADTH = 1000
# A filter's best passages lie further from the query, where a walk misses more. So a filtered walk takes this
# many times the passages, and this many times as many are compared without one.
_MORE_WITH_A_FILTER = 4
_SETTINGS = sa.text(
    "SELECT set_config('hnsw.ef_search', :breadth, true), set_config('work_mem', '64MB', true), "
    # The planner takes the index's conditions for rare ones, and would rather sort every vector.
    "set_config('enable_sort', 'off', true), set_config('jit', 'off', true), "
    # These let a walk go on until it has enough. pgvector 0.7 refuses them.
    "(SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true) "
    "|| set_config('hnsw.max_scan_tuples', '100000', true) FROM pg_extension "
    "WHERE extname = 'vector' AND extversion NOT LIKE '0.7.%')"
)


def nearest(
    db: Db,
    collection_ids: Sequence[str],
    tag: str,
    vector: bytes,
    limit: int,
    also: Several[int],
    among: sa.Select[Any] | None,
) -> dict[int, float]:
    allowed = [] if among is None or among.whereclause is None else [among.whereclause]
    more = _MORE_WITH_A_FILTER if allowed else 1
    many = more * settings().vector_index_from
    sizes = vector_graphs.existing(db)
    found: dict[int, float] = {}
    unsearched = []
    for collection_id in collection_ids:
        graph, near = Graph(collection_id, tag, len(vector) // 4), {}
        its_own = Passage.collection_id == collection_id
        # If a filter leaves few passages, a walk might never reach them.
        if (size := sizes.get(graph.name)) and not (allowed and _are_fewer(db, many, its_own, *allowed)):
            near = _walk(db, graph, size, allowed, vector, more * limit)
        found |= dict(heapq.nlargest(limit, near.items(), key=lambda item: item[1]))
        # A walk gives up if all that lies near the query is filtered out, or was deleted.
        if len(near) < more * limit:
            unsearched.append(collection_id)
    if unsearched:
        found |= _scan(db, [col(Passage.collection_id).in_(unsearched), *allowed], many, tag, vector, limit)
    return found | cosines(db, set(also) - found.keys(), tag, vector)


def cosines(db: Db, passage_ids: Several[int], tag: str, vector: bytes) -> dict[int, float]:
    if not passage_ids:
        return {}
    these = Passage.id == any_id(passage_ids), *_comparable(tag, vector)
    return dict(db.exec(_scores(_query(vector)).where(*these)).all())


def _query(vector: bytes) -> sa.ColumnElement[Any]:
    return sa.cast(sa.literal(vector, Vector()), PgVector())


def _scores(query: sa.ColumnElement[Any]) -> Select[int, float]:
    similarity = -col(Passage.vector).op("<#>", return_type=sa.Float)(query)
    return select(col(Passage.id), similarity.label("similarity"))


def _comparable(tag: str, vector: bytes) -> tuple[Any, ...]:
    return Passage.vector_model == tag, sa.func.length(SIGNS) == len(vector) // 4


def _are_fewer(db: Db, than: int, *conditions: Any) -> bool:
    some = select(col(Passage.id)).where(*conditions).limit(than).subquery()
    return db.exec(select(sa.func.count()).select_from(some)).one() < than


def _scan(db: Db, searched: list[Any], many: int, tag: str, vector: bytes, limit: int) -> dict[int, float]:
    query, conditions = _query(vector), [*searched, *_comparable(tag, vector)]
    if not _are_fewer(db, many, *searched):
        differing_signs = SIGNS.op("<~>")(select(sa.func.binary_quantize(query)).scalar_subquery())
        shortlist = select(col(Passage.id)).where(*conditions).order_by(differing_signs).correlate(None)
        conditions = [col(Passage.id).in_(shortlist.limit(max(many, limit)))]
    return dict(db.exec(_scores(query).where(*conditions).order_by(sa.desc("similarity")).limit(limit)).all())


def _walk(db: Db, graph: Graph, size: int, allowed: list[Any], vector: bytes, limit: int) -> dict[int, float]:
    query = _query(vector)
    # IS TRUE makes a filter one hash table to look in. As a join, it could be read again for each candidate.
    near = _scores(query).where(graph.holds, *(sa.Grouping(one).is_(True) for one in allowed))
    distance = graph.point(col(Passage.vector)).op("<#>")(graph.point(query))
    breadth = _MOST_BREADTH if allowed else max(_LEAST_BREADTH, limit, _BREADTH_BY_ROOT_OF_SIZE * isqrt(size))
    # Rolling back undoes the settings, which would distort the plans of the transaction's other queries.
    with db.connection().begin_nested() as savepoint:
        db.connection().execute(_SETTINGS, {"breadth": str(min(breadth, _MOST_BREADTH))})
        found = dict(db.exec(near.order_by(distance).limit(limit)).all())
        savepoint.rollback()
    return found
