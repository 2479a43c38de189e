"""Full-text search, on SQLite's FTS5 and PostgreSQL's tsvector.

    index = TextIndex(Note)                      # declares the table note_text
    index.put(db, [Entry(note.id, owner_id, note.body)])
    found = index.matches("typed text", owners=[owner_id])
    select(Note).join(found, found.c.source_id == Note.id).order_by(found.c.score.desc())

For a question that needs scores on a fixed scale, or a large index, see `word_match`.

An entry goes when its source row does. After the migration has made the table, it must call
`migrations.text_index.create("note_text")`.
"""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel, select

from aivax_app.store.columns import BigId, any_id
from aivax_app.store.database import Db, insert, is_postgres
from aivax_app.store.search import spaced_codes
from aivax_app.store.search.common_lists import CommonLists
from aivax_app.store.search.search_terms import terms
from aivax_app.store.search.stems import Forms, languages_of

MAX_QUERY_TERMS = 64
_LAST_POSITION = 16_383


class Entry(NamedTuple):
    source_id: str | int
    owner: str
    """The id that a search is restricted to, such as a person's or a collection's."""
    text: str


class Wanted(NamedTuple):
    """All of these terms, or any term with one of these beginnings."""

    words: tuple[str, ...]
    as_beginning: bool = False

    @property
    def tsquery(self) -> str:
        if self.as_beginning:
            return " | ".join(f"'{word}':*" for word in self.words)
        return " & ".join(f"'{word}'" for word in self.words)


class TextIndex:
    def __init__(self, source: Any) -> None:
        """`source` is a table class with an `id`."""
        key = source.__table__.c.id
        self._table = sa.Table(
            f"{key.table.name}_text",
            SQLModel.metadata,
            sa.Column("id", BigId, primary_key=True),
            sa.Column(
                "source_id", key.type, sa.ForeignKey(key, ondelete="CASCADE"), nullable=False, unique=True
            ),
            sa.Column("owner", sa.Text, nullable=False, index=True),
            sa.Column("terms", sa.Text().with_variant(TSVECTOR(), "postgresql"), nullable=False),
        )
        self._common: CommonLists[tuple[Wanted, object]] = CommonLists()

    def put(self, db: Db, entries: Iterable[Entry]) -> None:
        """Adds or replaces. The source rows must have been flushed."""
        joined = as_tsvector if is_postgres() else " ".join
        rows = [
            {
                "source_id": source_id,
                "owner": owner,
                "terms": joined(terms(text) + spaced_codes.in_entry(text)),
            }
            for source_id, owner, text in entries
        ]
        if rows:
            new = insert(self._table)
            changes = {"owner": new.excluded.owner, "terms": new.excluded.terms}
            db.exec(new.on_conflict_do_update(index_elements=["source_id"], set_=changes), params=rows)

    def matches(
        self, query: str, *, owners: Sequence[str] | None = None, every_word: bool = False
    ) -> sa.Subquery:
        """Rows of `source_id` and `score`, where more is better. Text without words matches nothing.

        A question matches by any of its words, whatever their endings. A filter wants `every_word`, as typed.
        """
        table = self._table
        words = list(dict.fromkeys(terms(query, variants=not every_word)))[:MAX_QUERY_TERMS]
        if not words or (owners is not None and not owners):
            return sa.select(table.c.source_id, sa.literal(0.0).label("score")).where(sa.false()).subquery()
        languages = languages_of(words)
        stems = [] if every_word else [one for word in words for one in Forms(word, languages).beginnings]
        if is_postgres():
            found = self._in_postgres(words, stems, every_word)
        else:
            found = self._in_sqlite(words, stems, every_word, owners)
        return (found if owners is None else found.where(table.c.owner.in_(owners))).subquery()

    def holding(
        self, db: Db, words: Sequence[str], owners: Sequence[str], limit: int, *, as_beginning: bool = False
    ) -> list[int]:
        """The ids of up to `limit` entries that hold all of these terms, or any of these beginnings."""
        wanted = Wanted(tuple(words), as_beginning)
        if is_postgres():
            return self._holding_in_postgres(db, [wanted], owners, limit)[0]
        return self._holding_in_sqlite(db, wanted, owners, limit)

    def holding_each(
        self, db: Db, wanted: Sequence[Wanted], owners: Sequence[str], limit: int
    ) -> dict[Wanted, Sequence[int]]:
        """As `holding` for each, but a list that reaches the limit may include a few deleted entries."""
        if not is_postgres():
            return {one: self._holding_in_sqlite(db, one, owners, limit) for one in wanted}
        scope = frozenset(owners), limit
        cached = self._common.get([(one, scope) for one in wanted], partial(self._existing, db))
        found = {one: ids for (one, _), ids in cached.items()}
        if unread := [one for one in wanted if one not in found]:
            for one, ids in zip(unread, self._holding_in_postgres(db, unread, owners, limit), strict=True):
                found[one] = ids
                if len(ids) == limit:
                    self._common.put((one, scope), ids)
        return found

    def _existing(self, db: Db, entry_ids: list[int]) -> set[int]:
        return self._ids_where(db, self._table.c.id == any_id(entry_ids))

    def _holding_in_postgres(
        self, db: Db, wanted: Sequence[Wanted], owners: Sequence[str], limit: int
    ) -> list[list[int]]:
        """One statement, since a question has dozens. Literals, since each needs a plan of its own."""
        from psycopg.sql import quote

        whose = ", ".join(map(quote, owners))
        lists = ", ".join(
            f"to_json(ARRAY(SELECT id FROM {self._table.name} "
            f"WHERE terms @@ {quote(one.tsquery)} AND owner IN ({whose}) LIMIT {limit}))"
            for one in wanted
        )
        as_is = {"no_parameters": True}
        try:
            return list(db.connection().exec_driver_sql(f"SELECT {lists}", execution_options=as_is).one())
        except DBAPIError as error:
            error.statement = None  # It holds a visitor's words, which stay out of the log.
            raise

    def _holding_in_sqlite(self, db: Db, one: Wanted, owners: Sequence[str], limit: int) -> list[int]:
        table, (words, as_beginning) = self._table, one
        wanted = (" OR " if as_beginning else " AND ").join(
            _quoted(word) + "*" * as_beginning for word in words
        )
        # Matches only the id's last, random part: FTS5 would read one more posting list for each other part.
        whose = " OR ".join(_quoted(owner.rpartition("-")[2]) for owner in owners)
        # Fetched as one JSON array, which is several times faster than as rows.
        listed = db.connection().exec_driver_sql(
            f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM {table.name}_fts(?) LIMIT ?)",
            (f"terms: ({wanted}) AND owner: ({whose})", limit),
        )
        return json.loads(listed.scalar_one())

    def terms_of(
        self, db: Db, entry_ids: Sequence[int], owners: Sequence[str]
    ) -> list[tuple[Any, list[str]]]:
        """The source id and every term, with repeats, of each of these entries that is the owners'."""
        table = self._table
        if is_postgres():
            text, split, these = (
                sa.cast(table.c.terms, sa.Text),
                _from_tsvector,
                table.c.id == any_id(entry_ids),
            )
        else:
            text, split, these = table.c.terms, str.split, table.c.id.in_(entry_ids)
        rows = db.exec(select(table.c.source_id, table.c.owner, text).where(these)).all()
        return [(source_id, split(held)) for source_id, owner, held in rows if owner in owners]

    def entry_ids(self, db: Db, source_ids: sa.Select[Any]) -> set[int]:
        return self._ids_where(db, self._table.c.source_id.in_(source_ids))

    def _ids_where(self, db: Db, condition: sa.ColumnElement[bool]) -> set[int]:
        as_json = sa.func.json_agg if is_postgres() else sa.func.json_group_array
        ids: Any = db.scalar(select(as_json(self._table.c.id, type_=sa.JSON)).where(condition))
        return set(ids or ())

    def count(self, db: Db, owners: Sequence[str], *, up_to: int) -> int:
        some = sa.select(self._table.c.id).where(self._table.c.owner.in_(owners)).limit(up_to)
        return db.scalar(sa.select(sa.func.count()).select_from(some.subquery())) or 0

    def _in_postgres(self, words: list[str], stems: list[str], every_word: bool) -> sa.Select[Any, Any]:
        table = self._table
        choices = [*(f"'{word}'" for word in words), *(f"'{stem}':*" for stem in stems)]
        wanted = sa.cast((" & " if every_word else " | ").join(choices), TSQUERY)
        score = sa.func.ts_rank(table.c.terms, wanted, 1)
        return sa.select(table.c.source_id, score.label("score")).where(table.c.terms.bool_op("@@")(wanted))

    def _in_sqlite(
        self, words: list[str], stems: list[str], every_word: bool, owners: Sequence[str] | None
    ) -> sa.Select[Any, Any]:
        table = self._table
        choices = [*map(_quoted, words), *(f"{_quoted(stem)}*" for stem in stems)]
        wanted = f"terms: ({(' AND ' if every_word else ' OR ').join(choices)})"
        if owners:
            wanted += f" AND owner: ({' OR '.join(map(_quoted, owners))})"
        fts = sa.table(f"{table.name}_fts", sa.column("rowid", sa.Integer))
        itself = sa.literal_column(fts.name)
        return (
            sa.select(table.c.source_id, (-sa.func.bm25(itself, 0.0, 1.0)).label("score"))
            # The `+ 0` stops SQLite's planner from repeating the whole search for each of an owner's rows.
            .join_from(fts, table, table.c.id == fts.c.rowid + 0)
            .where(itself.bool_op("MATCH")(wanted))
        )


def as_tsvector(words: Iterable[str]) -> str:
    return " ".join(f"'{word}':{min(at, _LAST_POSITION)}" for at, word in enumerate(words, 1))


def _from_tsvector(text: str) -> list[str]:
    """Reads `'fern':1,7 'pot':2`, where each position is one use of the term."""
    parts = text.split("'")
    held, positions = parts[1::2], parts[2::2]
    return held + [
        term for term, at in zip(held, positions, strict=True) if "," in at for _ in at.split(",")[1:]
    ]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
