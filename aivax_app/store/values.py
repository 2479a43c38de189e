"""A key-value table for the installation's own settings."""

from sqlmodel import SQLModel, col, select

from aivax_app.store.columns import text
from aivax_app.store.database import Db, insert, reads, writes


class Value(SQLModel, table=True):
    __tablename__ = "installation_value"  # pyright: ignore[reportAssignmentType]

    name: str = text(primary_key=True)
    value: str = text()


@reads
def get(db: Db, name: str) -> str | None:
    return db.scalar(select(col(Value.value)).where(Value.name == name))


@writes
def put(db: Db, name: str, value: str) -> None:
    statement = insert(Value).values(name=name, value=value)
    db.exec(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


@writes
def put_once(db: Db, name: str, value: str) -> str:
    """Stores the value unless the name has one already. Returns whichever is stored."""
    db.exec(insert(Value).values(name=name, value=value).on_conflict_do_nothing())
    return get.within(db, name) or value
