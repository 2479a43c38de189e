"""Keep the vectors of passages in pgvector"""

import struct

import sqlalchemy as sa
from aivax_app.errors import StartupError
from alembic import op
from sqlalchemy.exc import DBAPIError

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "postgresql":
        return
    _add_extension(connection)
    op.execute("ALTER TABLE passage RENAME vector TO packed")
    op.execute("ALTER TABLE passage ADD vector vector")
    some = sa.text("SELECT id, packed FROM passage WHERE id > :id AND packed <> '' ORDER BY id LIMIT 500")
    convert = sa.text("UPDATE passage SET vector = CAST(:text AS vector), packed = NULL WHERE id = :id")
    last = 0
    while rows := connection.execute(some, {"id": last}).all():
        connection.execute(convert, [{"id": id, "text": _as_text(packed)} for id, packed in rows])
        last = rows[-1].id
    op.execute("ALTER TABLE passage DROP packed")
    op.execute(
        "ALTER TABLE passage ADD vector_signs varbit GENERATED ALWAYS AS (binary_quantize(vector)) STORED"
    )
    op.execute(
        "CREATE INDEX passage_vector_signs ON passage (collection_id, vector_model) "
        "INCLUDE (id, vector_signs)"
    )


def _add_extension(connection: sa.Connection) -> None:
    needed = "PostgreSQL needs the pgvector extension, 0.7 or newer."
    try:
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DBAPIError as error:
        raise StartupError(
            f"{needed} Install it, and run CREATE EXTENSION vector in this database as a superuser. "
            f"PostgreSQL said: {str(error.orig).splitlines()[0]}"
        ) from None
    version = connection.scalar(sa.text("SELECT extversion FROM pg_extension WHERE extname = 'vector'"))
    if [int(part) for part in version.split(".")[:2]] < [0, 7]:
        raise StartupError(f"{needed} It has {version}: upgrade it, and run ALTER EXTENSION vector UPDATE.")


def _as_text(packed: bytes) -> str:
    return str([number for (number,) in struct.iter_unpack("<f", packed)])
