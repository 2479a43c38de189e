"""Works through a table of `Queued` rows: each key's rows in order, and each row by one process at a time.

    REPLIES = Queue("reply", Outbound, key="chat_id")

    db.add(Outbound(...)); REPLIES.wake(db)    # in the transaction that causes the work
    await REPLIES.serve(send)                  # a chore in lifecycle.py

`send(row)` ends by deleting its row, postponing it or setting it aside, in a transaction that begins with
`held`. If it raises instead, or its process dies, it is tried again, so it must be safe to repeat.
A row that keeps failing is set aside, and the next row of its key goes on.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Generic, TypeVar

from sqlalchemy import case, exists, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from aivax_app.core import background
from aivax_app.core.errors import AivaxError
from aivax_app.jobs import hold
from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.idleness import is_empty
from aivax_app.jobs.leases import Leases
from aivax_app.jobs.tables import Queued
from aivax_app.store import live
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

logger = logging.getLogger(__name__)

Row = TypeVar("Row", bound=Queued)
Work = Callable[[Row], Coroutine[Any, Any, None]]

_LOOK_AGAIN_SECONDS = 2
_MAX_ERROR_LENGTH = 500
_CUT_SHORT = "It was cut short each time, as when the server stops."

BY_NAME: "dict[str, Queue[Any]]" = {}


class Failed(Exception):
    """An expected failure, such as a refusal. Staff see the message, and no traceback is logged."""

    def __init__(self, cause: str, *, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass(frozen=True, eq=False)
class Queue(Generic[Row]):
    name: str
    table: type[Row]
    key: str
    """Rows with the same value in this column run one at a time, in order."""
    together: str | None = None
    """A column whose value is shared by the rows of one piece of work. They are set aside as one."""
    counters: tuple[str, ...] = ()
    """Extra failure counters in the table, which are reset when an operator retries a row."""
    shares_table: bool = False
    """Whether other queues use the table too. Its rows are then those whose `kind` is its name."""
    backoff: Backoff = Backoff(longest=120)  # noqa: RUF009
    patience: int | timedelta = 5
    """When to set a row aside: after this many failures, or at the first failure once it is this old."""
    at_once: Callable[[], int] = lambda: 100
    """How many rows one process works on."""

    def __post_init__(self) -> None:
        BY_NAME[self.name] = self

    def wake(self, db: Db) -> None:
        live.publish_on_commit(db, self._topic, {"type": "changed"})

    def held(self, db: Db, claimed: Row) -> Row | None:
        """The row, locked, if it is still this worker's. Every write about a row begins here."""
        return self._leases.of(claimed).row(db)

    def postpone(self, row: Row, seconds: float, cause: str) -> None:
        """Retries the row later, and the rest of its key waits too. Get `row` from `held`."""
        row.error = cause[:_MAX_ERROR_LENGTH]
        row.lease, row.due_at = "", now() + timedelta(seconds=seconds)

    def set_aside(self, db: Db, row: Row, cause: str) -> None:
        """Stops retrying the row and those that go `together` with it. Get `row` from `held`."""
        aside = {"set_aside_at": now(), "lease": "", "error": cause[:_MAX_ERROR_LENGTH]}
        db.exec(update(self.table).where(*self.with_its_fellows(row)).values(aside))
        self.wake(db)

    def with_its_fellows(self, row: Row) -> list[Any]:
        """SQL conditions that match a row and those that go `together` with it."""
        is_alone = self.together is None or getattr(row, self.together) is None
        names = ["id"] if is_alone else [self.key, str(self.together)]
        return [getattr(self.table, name) == getattr(row, name) for name in names]

    def own(self, table: Any = None) -> list[Any]:
        """SQL conditions that match this queue's rows."""
        return [(table or self.table).kind == self.name] if self.shares_table else []  # pyright: ignore[reportAttributeAccessIssue]

    async def serve(self, work: Work[Row], gave_up: Callable[[Db, Row], None] | None = None) -> None:
        """Runs for ever. `gave_up` is a transaction that tells whoever waits that a row was set aside."""
        working: set[asyncio.Task[None]] = set()
        with live.subscribe(self._topic) as changes:

            def finished(task: asyncio.Task[None]) -> None:
                working.discard(task)
                changes.deliver({})

            while True:
                seconds: float = _LOOK_AGAIN_SECONDS
                for row_id, due_at in await reads(self._heads)(max(0, self.at_once() - len(working))):
                    if (left := (due_at - now()).total_seconds()) > 0:
                        seconds = min(seconds, left)
                    elif row := await writes(self._claim)(row_id):
                        working.add(task := background.spawn(self._attempt(row, work, gave_up)))
                        task.add_done_callback(finished)
                while not await changes.take(seconds) and await is_empty(self.table):
                    seconds = _LOOK_AGAIN_SECONDS

    @property
    def _topic(self) -> str:
        return f"queue:{self.name}"

    @cached_property
    def _leases(self) -> Leases[Row]:
        return Leases(self.table, until="due_at")

    def _heads(self, db: Db, limit: int) -> list[tuple[Any, datetime]]:
        heads = self.next_rows(db, limit)
        return [] if heads and hold.since.within(db) else heads

    def next_rows(self, db: Db, limit: int) -> list[tuple[Any, datetime]]:
        """The ids of the rows to work on next, each with the time when it is due."""
        return list(db.exec(self.first_of_each_key.limit(limit)))

    @cached_property
    def first_of_each_key(self) -> Any:
        """Built once, since building it costs an idle server more than running it."""
        table, earlier = self.table, aliased(self.table)
        is_first = ~exists().where(
            getattr(earlier, self.key) == getattr(table, self.key),
            col(earlier.id) < table.id,
            col(earlier.set_aside_at).is_(None),
            *self.own(earlier),
        )
        waiting = select(col(table.id), col(table.due_at)).where(
            col(table.set_aside_at).is_(None), *self.own()
        )
        return waiting.where(is_first).order_by(col(table.due_at))

    def _claim(self, db: Db, row_id: int) -> Row | None:
        table = self.table
        has_lapsed = case((col(table.lease) != "", 1), else_=0)
        lease = self._leases.claim(
            db,
            table.id == row_id,
            col(table.set_aside_at).is_(None),
            *self.own(),
            attempts=table.attempts + 1,
            failures=table.failures + has_lapsed,
        )
        return db.get(table, row_id) if lease else None

    async def _attempt(self, row: Row, work: Work[Row], gave_up: Callable[[Db, Row], None] | None) -> None:
        try:
            # Lapsed leases count as failures, so a row that crashes the server is not retried for ever.
            if isinstance(self.patience, int) and row.failures >= self.patience:
                raise Failed(row.error or _CUT_SHORT)
            await self._leases.of(row).during(work(row))
        except OperationalError as error:
            logger.warning("%s %s waits for the database: %s", self.name, row.id, error.orig)
        except Exception as error:
            if not isinstance(error, Failed | AivaxError):
                logger.exception("%s %s failed", self.name, row.id)
            if aside := await writes(self._record)(row, error):
                logger.warning("%s %s keeps failing and was set aside. %s", self.name, row.id, aside.error)
                if gave_up:
                    await writes(gave_up)(aside)

    def _record(self, db: Db, claimed: Row, error: Exception) -> Row | None:
        """Records a failure. Returns the row if it was set aside."""
        if (row := self.held(db, claimed)) is None:
            return None
        row.failures, row.error = row.failures + 1, _cause(error)[:_MAX_ERROR_LENGTH]
        patience = self.patience
        if row.failures >= patience if isinstance(patience, int) else row.created_at + patience < now():
            self.set_aside(db, row, row.error)
            return row
        asked = error.retry_after if isinstance(error, Failed) else None
        self.postpone(row, self.backoff.seconds(row.failures, asked), row.error)
        return None


def _cause(error: Exception) -> str:
    if isinstance(error, Failed | AivaxError):
        return str(error)
    # The exception's text could contain a secret.
    return f"Something went wrong ({type(error).__name__}). The server's log has the cause."
