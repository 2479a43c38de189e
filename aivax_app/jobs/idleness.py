"""Keeps the chores of an unused feature from costing a transaction every second or two."""

from collections.abc import Awaitable, Callable
from functools import cache, wraps
from typing import Any

from sqlalchemy import exists, select
from sqlmodel import SQLModel

from aivax_app.store.database import Db, looks_up
from aivax_app.store.prepared import Prepared

Chore = Callable[[], Awaitable[None]]


def unless_empty(*tables: type[SQLModel]) -> Callable[[Chore], Chore]:
    """Skips a chore while none of the tables that it works on has a row."""

    def decorate(chore: Chore) -> Chore:
        @wraps(chore)
        async def run() -> None:
            for table in tables:
                if not await is_empty(table):
                    return await chore()
            return None

        return run

    return decorate


@looks_up
def is_empty(db: Db, table: Any) -> bool:
    return _has_rows(table).first(db, {}) == (False,)


@cache
def _has_rows(table: Any) -> Prepared:
    return Prepared(lambda: select(exists().select_from(table)))
