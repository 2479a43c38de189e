"""The HNSW indexes of large collections on PostgreSQL: what each holds, and which are ready.

Each is a partial index of one collection's vectors from one model, since HNSW needs vectors of one length.
So a small collection pays for none, and is never crowded out of the results by a large one.
"""

import hashlib
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import col

from aivax_app.knowledge.tables import Passage
from aivax_app.store.columns import Text
from aivax_app.store.database import Db

SIGNS = sa.column("vector_signs")
"""One bit for each dimension. PostgreSQL computes this column, which SQLite does not have."""

# The most that pgvector indexes. A longer vector is indexed by its start, and scored whole.
_MOST_DIMENSIONS = 4000
_EXISTING = sa.text(
    "SELECT relname, indisvalid, reltuples FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid "
    "WHERE indrelid = 'passage'::regclass AND relname ~ '^passage_hnsw_[0-9a-f]+$'"
)


class Graph(NamedTuple):
    collection_id: str
    tag: str
    dimensions: int

    @property
    def name(self) -> str:
        return f"passage_hnsw_{hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:24]}"

    @property
    def holds(self) -> sa.ColumnElement[bool]:
        """In literals, because PostgreSQL cannot match a partial index to a statement's parameters."""
        return sa.and_(
            col(Passage.collection_id) == sa.literal(self.collection_id, Text, literal_execute=True),
            col(Passage.vector_model) == sa.literal(self.tag, Text, literal_execute=True),
            sa.func.length(SIGNS) == sa.literal_column(str(self.dimensions)),
        )

    def point(self, vector: Any) -> sa.ColumnElement[Any]:
        """A vector as the index has it. Half precision halves the index, and hardly changes the order."""
        kept = sa.literal_column(str(min(self.dimensions, _MOST_DIMENSIONS)))
        if self.dimensions > _MOST_DIMENSIONS:
            vector = sa.func.subvector(vector, sa.literal_column("1"), kept)
        return vector.op("::", precedence=100)(sa.func.halfvec(kept))

    def definition(self, dialect: sa.Dialect) -> str:
        point, holds = (
            part.compile(dialect=dialect, compile_kwargs={"literal_binds": True})
            for part in (self.point(col(Passage.vector)), self.holds)
        )
        return f"{self.name} ON passage USING hnsw (({point}) halfvec_ip_ops) WHERE {holds}"


def existing(db: Db) -> dict[str, int | None]:
    """By name, about how many passages each has. None while it is built, or if its build was cut short."""
    rows = db.connection().execute(_EXISTING)
    return {name: max(1, int(size)) if is_valid else None for name, is_valid, size in rows}
