"""Finds conversations by their words.

A conversation is one entry of the index, holding each of its words once, so that the words of a search
may come from different messages.
"""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlmodel import SQLModel, col, select

from aivax_app.store.database import Db, insert, is_postgres
from aivax_app.store.prepared import Prepared
from aivax_app.store.search.search_terms import terms
from aivax_app.store.search.text_search import MAX_QUERY_TERMS, TextIndex
from aivax_app.transcripts.tables import Conversation, LogEntry, Note

MAX_INDEXED_BYTES = 400_000
"""The cap on a conversation's distinct words. PostgreSQL's tsvector holds 1 MB, overhead included."""

SEARCHED_ROLES = ("user", "assistant")
"""Instructions and tool results are not indexed: they repeat, and would drown what people said."""

_TEXTS = (
    select(LogEntry.text)
    .where(LogEntry.conversation_id == sa.bindparam("id"))
    .where(col(LogEntry.role).is_(None) | col(LogEntry.role).in_(SEARCHED_ROLES))
    .order_by(col(LogEntry.id)),
    select(Note.text).where(Note.conversation_id == sa.bindparam("id")),
)
_SHORTEST_BEGINNING = 3
_FEW_MATCHES = 2000

TextIndex(Conversation)
_table = SQLModel.metadata.tables["conversation_text"]


def add(db: Db, conversation_id: str, texts: Iterable[str]) -> None:
    """The caller has locked the conversation's row, or two writers could lose each other's words."""
    words = dict.fromkeys(word for text in texts for word in terms(text))
    if not words:
        return
    entry = _words_held.first(db, {"id": conversation_id})
    held = entry[0].split() if entry else []
    every = dict.fromkeys(held) | words
    if len(every) > len(held):
        _upsert.run(db, {"source_id": conversation_id, "owner": "", "terms": _document(every)})


def rebuild(db: Db, conversation: Conversation) -> None:
    """Indexes a conversation from scratch, after some of its text was deleted."""
    db.exec(sa.delete(_table).where(_table.c.source_id == conversation.id))
    add(db, conversation.id, [conversation.external_user_id or "", *texts_of(db, conversation.id)])


def texts_of(db: Db, conversation_id: str) -> list[str]:
    return [text for query in _TEXTS for text in db.exec(query, params={"id": conversation_id})]


def words_of(typed: str) -> list[str]:
    return list(dict.fromkeys(terms(typed, variants=False)))[:MAX_QUERY_TERMS]


def is_beginning(word: str) -> bool:
    """Whether a word also matches as a prefix: `refund` finds `refunded`, but 4471 does not find 44712."""
    return word.isalpha() and len(word) >= _SHORTEST_BEGINNING


def holds(db: Db, words: list[str]) -> sa.ColumnElement[bool]:
    """The condition that a conversation has every one of these words."""
    entries = sa.select(_table.c.source_id)
    if is_postgres():
        wanted = " & ".join(f"'{word}'{':*' * is_beginning(word)}" for word in words)
        return col(Conversation.id).in_(entries.where(_table.c.terms.bool_op("@@")(sa.cast(wanted, TSQUERY))))
    wanted = " AND ".join(f'"{word}"{"*" * is_beginning(word)}' for word in words)
    fts = sa.table(f"{_table.name}_fts", sa.column("rowid", sa.Integer))
    matches = select(fts.c.rowid).where(sa.literal_column(fts.name).bool_op("MATCH")(wanted))
    # SQLite's planner cannot tell a rare word from a common one. A few matches are sorted; with many,
    # it is quicker to scan conversations from the newest. The `+ 0` forces that plan.
    some = list(db.exec(matches.limit(_FEW_MATCHES)))
    if len(some) < _FEW_MATCHES:
        return col(Conversation.id).in_(entries.where(_table.c.id.in_(some)))
    return entries.where(_table.c.source_id == Conversation.id, (_table.c.id + 0).in_(matches)).exists()


def _document(words: Iterable[str]) -> str:
    plain = " ".join(words)
    if len(encoded := plain.encode()) > MAX_INDEXED_BYTES:
        plain = encoded[:MAX_INDEXED_BYTES].rpartition(b" ")[0].decode()
    return " ".join(f"'{word}'" for word in plain.split()) if is_postgres() else plain


@Prepared
def _words_held() -> sa.Select[Any]:
    held = _table.c.terms
    if is_postgres():
        held = sa.func.array_to_string(sa.func.tsvector_to_array(held), " ")
    return sa.select(held).where(_table.c.source_id == sa.bindparam("id"))


@Prepared
def _upsert() -> sa.Executable:
    new = insert(_table)
    return new.on_conflict_do_update(index_elements=["source_id"], set_={"terms": new.excluded.terms})
