"""A column of vectors: a BLOB on SQLite, and pgvector's type on PostgreSQL.

On both, a value is the bytes of little-endian float32s, so rows can be copied from one to the other.
"""

import struct
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.base import ischema_names


class PgVector(sa.types.UserDefinedType[bytes]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "vector"

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        return lambda vector: _as_text(vector) if vector else None

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Any:
        return lambda text: _as_bytes(text) if text else None


class Vector(sa.TypeDecorator[bytes]):
    impl = sa.LargeBinary
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        return dialect.type_descriptor(PgVector() if dialect.name == "postgresql" else sa.LargeBinary())


# For tables that are reflected.
ischema_names["vector"] = PgVector


def _as_text(vector: bytes) -> str:
    # Nine digits give back the same float32.
    return f"[{','.join(f'{number:.9g}' for (number,) in struct.iter_unpack('<f', vector))}]"


def _as_bytes(text: str) -> bytes:
    numbers = text[1:-1].split(",")
    return struct.pack(f"<{len(numbers)}f", *map(float, numbers))
