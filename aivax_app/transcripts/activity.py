"""Sums of the log by quarter of an hour, so that a chart reads no messages.

Quarters add up to whole days in every time zone. A row belongs to one conversation, so that turns never
wait for each other's locks and an erased conversation leaves no trace.
"""

from datetime import datetime

from sqlalchemy import Executable, Index
from sqlmodel import Field, SQLModel

from aivax_app.store.columns import counter, now, owned_by
from aivax_app.store.database import Db, insert
from aivax_app.store.prepared import Prepared

SUMS = ("tokens", "errors", "model_calls", "model_ms")


class Activity(SQLModel, table=True):
    __table_args__ = (Index("ix_activity_sums", "quarter", *SUMS),)

    conversation_id: str = owned_by("conversation", primary_key=True)
    quarter: datetime = Field(primary_key=True)
    tokens: int = counter()
    errors: int = counter()
    model_calls: int = counter()
    model_ms: int = counter()


def quarter_of(moment: datetime) -> datetime:
    return moment.replace(minute=moment.minute // 15 * 15, second=0, microsecond=0)


def add(db: Db, conversation_id: str, *, tokens: int, errors: int, call_times_ms: list[int]) -> None:
    if tokens or errors or call_times_ms:
        sums = dict(zip(SUMS, (tokens, errors, len(call_times_ms), sum(call_times_ms)), strict=True))
        key = {"conversation_id": conversation_id, "quarter": quarter_of(now())}
        _upsert.run(db, key | sums)


@Prepared
def _upsert() -> Executable:
    statement = insert(Activity)
    added = {name: statement.table.c[name] + statement.excluded[name] for name in SUMS}
    return statement.on_conflict_do_update(index_elements=["conversation_id", "quarter"], set_=added)
