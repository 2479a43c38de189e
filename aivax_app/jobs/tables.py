from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import SQLModel

from aivax_app.store.columns import counter, created, json_object, owned_by, serial_id, text


class Queued(SQLModel):
    """The columns of every queue's table. A row is deleted when its work is done."""

    id: int | None = serial_id()
    content: dict[str, Any] = json_object()
    # The earliest time to claim it: its scheduled time, the end of a backoff, or the end of its lease.
    due_at: datetime = created()
    lease: str = text("")
    attempts: int = counter()
    # Attempts that raised or whose lease lapsed. An attempt that postponed its row does not count.
    failures: int = counter()
    error: str = text("")
    set_aside_at: datetime | None = None
    created_at: datetime = created()


class Job(Queued, table=True):
    """The rows of every `kinds.Kind`."""

    __table_args__ = (sa.Index(None, "kind", "key"),)

    kind: str = text()
    key: str = text()
    # The person whom the content is about. The job is exported and erased with them.
    person_id: str | None = owned_by("person", None, index=True)
