"""One process's hold on some rows. It is renewed while they are worked on, and lapses if the process dies.

The table needs an `id`, a text column for the holder and a time column for the lease's end:

    LEASES = Leases(Document, holder="lease_holder", until="lease_until", waits=False)

    while lease := await LEASES.take(Document.index_state == "queued", limit=32):
        try:
            await lease.during(index(lease))
        finally:
            await writes(lease.release)()

Every write about the rows begins with `lease.lock(db)` or `lease.row(db)`, which leave out those that were
lost. Clearing a row's holder, or deleting the row, takes it from its worker. To back off, release with
`after=`: nobody takes the rows before then.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from sqlalchemy import update
from sqlalchemy.exc import OperationalError
from sqlmodel import SQLModel, select

from aivax_app.jobs.idleness import is_empty
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

Row = TypeVar("Row", bound=SQLModel)
Result = TypeVar("Result")

LEASE = timedelta(seconds=15)

_RENEWAL_SECONDS = 3


@dataclass(frozen=True)
class Leases(Generic[Row]):
    table: type[Row]
    holder: str = "lease"
    until: str = "lease_until"
    waits: bool = True
    """False skips rows that another writer has locked. For leases of many rows, which could deadlock."""

    async def take(self, *conditions: Any, limit: int = 1, **changes: Any) -> "Lease[Row] | None":
        """`claim` in a transaction of its own. It reads first, so that an idle server takes no write lock."""
        if await is_empty(self.table) or not await reads(self.free)(*conditions, limit=1):
            return None
        return await writes(self.claim)(*conditions, limit=limit, **changes)

    def free(self, db: Db, *conditions: Any, limit: int | None = None) -> list[Any]:
        """The ids of the rows that could be claimed now."""
        return list(db.exec(self._free(conditions, limit)))

    def claim(self, db: Db, *conditions: Any, limit: int = 1, **changes: Any) -> "Lease[Row] | None":
        """Leases the free rows with the lowest ids. `changes` may be SQL, such as `tries=Table.tries + 1`."""
        free = self._free(conditions, limit).with_for_update(skip_locked=True, key_share=True)
        if not (ids := list(db.exec(free))):
            return None
        lease = Lease(self, new_id(), ids)
        self.change(db, ids, {self.holder: lease.holder, self.until: now() + LEASE} | changes)
        return lease

    def of(self, row: Row) -> "Lease[Row]":
        """The lease that this copy of a row was read under."""
        return Lease(self, getattr(row, self.holder), [getattr(row, "id")])  # noqa: B009

    def column(self, name: str) -> Any:
        return getattr(self.table, name)

    def change(self, db: Db, ids: Sequence[Any], changes: dict[str, Any]) -> None:
        if ids:
            db.exec(update(self.table).where(self.column("id").in_(ids)).values(changes))

    def _free(self, conditions: Sequence[Any], limit: int | None) -> Any:
        key, until = self.column("id"), self.column(self.until)
        return select(key).where(*conditions, until.is_(None) | (until <= now())).order_by(key).limit(limit)


@dataclass(frozen=True)
class Lease(Generic[Row]):
    leases: Leases[Row]
    holder: str
    ids: list[Any]

    async def during(self, work: Coroutine[Any, Any, Result]) -> Result | None:
        """Renews the lease while `work` runs. Once every row is lost, cancels it and returns None."""
        return await while_leased(work, writes(self.renew))

    def lock(self, db: Db, ids: Sequence[Any] | None = None) -> list[Any]:
        """Locks the rows that this lease still holds, among `ids` if given, and returns their ids."""
        return list(db.exec(self._locked(self._ours(self.leases.column("id"), ids))))

    def row(self, db: Db) -> Row | None:
        """For a lease of one row: that row, locked, if it is still ours."""
        return db.scalar(self._locked(self._ours(self.leases.table)))

    def save(self, db: Db, ids: Sequence[Any] | None = None, **changes: Any) -> bool:
        """Changes the rows that are still ours, and says whether there were any."""
        self.leases.change(db, held := self.lock(db, ids), changes)
        return bool(held)

    def renew(self, db: Db) -> bool:
        renewed = self.save(db, None, **{self.leases.until: now() + LEASE})
        # A row that was skipped because it was locked is still ours.
        return renewed or db.scalar(self._ours(self.leases.column("id"))) is not None

    def release(self, db: Db, ids: Sequence[Any] | None = None, *, after: float = 0, **changes: Any) -> bool:
        """`save`, after which anyone may take the rows: at once, or `after` that many seconds."""
        leases = self.leases
        nobody = None if leases.column(leases.holder).nullable else ""
        freed = {leases.holder: nobody, leases.until: now() + timedelta(seconds=after)}
        return self.save(db, ids, **(freed | changes))

    def _ours(self, selected: Any, ids: Sequence[Any] | None = None) -> Any:
        column = self.leases.column
        return select(selected).where(
            column("id").in_(self.ids if ids is None else ids), column(self.leases.holder) == self.holder
        )

    def _locked(self, query: Any) -> Any:
        return query.with_for_update(skip_locked=not self.leases.waits, key_share=True)


async def while_leased(
    work: Coroutine[Any, Any, Result], renew: Callable[[], Awaitable[bool]]
) -> Result | None:
    task = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([task], timeout=_RENEWAL_SECONDS))[0]:
            with suppress(OperationalError):
                if not await renew() and not task.done():
                    return None
        return task.result()
    finally:
        task.cancel()
