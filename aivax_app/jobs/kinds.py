"""A function that is run later, at least once, whatever becomes of the server.

    async def _send(content: dict[str, Any]) -> None: ...    # raises `queues.Failed` to be tried again

    MAIL = Kind("mail", _send, patience=timedelta(days=1))

    MAIL.add(db, {"to": ...}, person_id=person.id)           # in the transaction that causes it
    MAIL.add(db, {...}, at=tomorrow, key=session.id)         # a timer, which `MAIL.cancel(db, key)` ends

Add `MAIL.serve` to the chores in lifecycle.py, and a title for it to the console's Background work page.
"""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete

from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.queues import Queue
from aivax_app.jobs.tables import Job
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, writes
from aivax_app.store.outages import outlasting


class Kind:
    def __init__(
        self,
        name: str,
        work: Callable[[dict[str, Any]], Awaitable[object]],
        *,
        backoff: Backoff = Queue.backoff,
        patience: int | timedelta = Queue.patience,
        at_once: int = 10,
    ) -> None:
        self._work = work
        self._queue = Queue(
            name, Job, "key", shares_table=True, backoff=backoff, patience=patience, at_once=lambda: at_once
        )

    def add(
        self,
        db: Db,
        content: dict[str, Any],
        *,
        key: str | None = None,
        at: datetime | None = None,
        person_id: str | None = None,
    ) -> None:
        """Jobs with one `key` run in the order of adding, even if a later one is due sooner.

        Give `person_id` whenever the content tells of a person.
        """
        job = Job(kind=self._queue.name, key=key or new_id(), content=content, person_id=person_id)
        # `patience` counts from `created_at`, so a timer must not start using it up before it is due.
        job.due_at = job.created_at = at or now()
        db.add(job)
        self._queue.wake(db)

    def cancel(self, db: Db, key: str) -> None:
        """A job that is already running is stopped within a few seconds."""
        db.exec(delete(Job).filter_by(kind=self._queue.name, key=key))

    async def serve(self) -> None:
        await self._queue.serve(self._run)

    async def _run(self, job: Job) -> None:
        await self._work(job.content)
        # Retried until the database is back, or the job would run again.
        await outlasting(lambda: writes(self._finish)(job))

    def _finish(self, db: Db, claimed: Job) -> None:
        if job := self._queue.held(db, claimed):
            db.delete(job)
