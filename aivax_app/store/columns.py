"""The column types that tables share, which behave the same on SQLite and PostgreSQL."""

import struct
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlmodel import Field, SQLModel
from uuid_utils import uuid7

from aivax_app.core.foreign_json import storable

# Every constraint gets a name, because a SQLite migration cannot alter one that has none.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}

# Rows are not validated, so most tables never need pydantic's schema.
SQLModel.model_config["defer_build"] = True

BigId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""SQLite auto-increments a primary key only if its type is exactly INTEGER."""


def new_id() -> str:
    """A UUIDv7, so ids sort by time of creation."""
    return str(uuid7())


def now() -> datetime:
    return datetime.now(UTC)


class Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and storable(value)


def text(default: Any = ..., **options: Any) -> Any:
    return Field(default, sa_type=Text, **options)


def primary_id() -> Any:
    return Field(default_factory=new_id, sa_type=Text, primary_key=True)


def serial_id() -> Any:
    return Field(None, sa_type=BigId, primary_key=True)  # pyright: ignore[reportArgumentType]


def owned_by(table: str, default: Any = ..., **options: Any) -> Any:
    """A foreign key that cascades: this row is deleted with the row that it refers to."""
    return text(default, foreign_key=f"{table}.id", ondelete="CASCADE", **options)


def counter() -> Any:
    return Field(0, sa_type=sa.BigInteger)


def json_object() -> Any:
    """Assign a whole new value to change it. SQLAlchemy does not notice an edit in place."""
    return Field(default_factory=dict, sa_type=sa.JSON)


def created(**options: Any) -> Any:
    return Field(default_factory=now, **options)


def any_id(ids: Iterable[int]) -> Any:
    """For `column == any_id(ids)` on PostgreSQL, whose driver is slow to send a long IN list."""
    return sa.any_(sa.cast(sa.literal(f"{{{','.join(map(str, ids))}}}"), sa.ARRAY(sa.BigInteger)))


class Entity(SQLModel):
    """The base of a table whose rows have a public id and a time of creation."""

    id: str = primary_id()
    created_at: datetime = created()


class PgVector(sa.types.UserDefinedType[bytes]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "vector"

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        return lambda vector: _as_text(vector) if vector else None

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Any:
        return lambda text: _as_bytes(text) if text else None


class Vector(sa.TypeDecorator[bytes]):
    """A BLOB on SQLite, and pgvector's type on PostgreSQL.

    On both, a value is the bytes of little-endian float32s, so rows can be copied from one to the other.
    """

    impl = sa.LargeBinary
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        return dialect.type_descriptor(PgVector() if dialect.name == "postgresql" else sa.LargeBinary())


# Lets SQLAlchemy reflect a table that has a vector column.
ischema_names["vector"] = PgVector


def _as_text(vector: bytes) -> str:
    # Nine significant digits are enough to round-trip a float32.
    return f"[{','.join(f'{number:.9g}' for (number,) in struct.iter_unpack('<f', vector))}]"


def _as_bytes(text: str) -> bytes:
    numbers = text[1:-1].split(",")
    return struct.pack(f"<{len(numbers)}f", *map(float, numbers))
