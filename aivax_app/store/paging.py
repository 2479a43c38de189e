"""One page of a longer list. A cursor is only a condition on the query: the rows after the last one shown."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from aivax_app.store.database import Db

Item = TypeVar("Item")


class Page(list[Item]):
    def __init__(self, items: Iterable[Item], has_more: bool) -> None:
        super().__init__(items)
        self.has_more = has_more


def fetch(db: Db, query: Any, limit: int, offset: int = 0) -> Page[Any]:
    """For an ordered query. It reads one extra row to learn whether there is another page."""
    return cut(db.exec(query.offset(offset or None).limit(limit + 1)).all(), limit)


def cut(items: Sequence[Item], limit: int, offset: int = 0) -> Page[Item]:
    """For a list that is already in memory."""
    return Page(items[offset : offset + limit], len(items) > offset + limit)
