"""Whose question a correction holds, the addresses left with hand-offs, and cancelled hand-offs"""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

_MOMENT = sa.DateTime(timezone=True)
_AT_ONCE = 200
_CORRECTION = re.compile(r"correction-([0-9a-f-]{36})-\d+")
_AUDITED = re.compile(r"Document (\S+), from conversation (\S+)")
_LEFT_EMAIL = "The visitor left an email address: "
_WITHDREW = "The visitor no longer wants a person."
_NEUTRAL_TITLE = "Support team"


def _table(name: str, columns: str) -> sa.TableClause:
    kinds = {"created_at": _MOMENT, "ended_at": _MOMENT, "handed_off_at": _MOMENT, "details": sa.JSON()}
    return sa.table(name, *(sa.column(column, kinds.get(column)) for column in columns.split()))


_ENTRY = _table("log_entry", "id conversation_id kind body text details created_at")
_CONVERSATION = _table("conversation", "id person_id handed_off_at")
_HANDOFF = _table("handoff", "id person_id status email created_at missed_at taken_at ended_at")
_DOCUMENT = _table("document", "id name title")


def upgrade() -> None:
    origins = op.create_table(
        "correction_origin",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_correction_origin")),
        *(
            sa.ForeignKeyConstraint(
                [f"{table}_id"],
                [f"{table}.id"],
                name=op.f(f"fk_correction_origin_{table}_id"),
                ondelete="CASCADE",
            )
            for table in ("document", "person")
        ),
    )
    op.create_index(op.f("ix_correction_origin_person_id"), "correction_origin", ["person_id"])
    db = op.get_bind()
    _recover_handoffs(db)
    if corrected := _corrected_conversations(db):
        _retitle_citations(db, _link(db, origins, corrected) | _retitle_passages(db, set(corrected)))


def _recover_handoffs(db: sa.Connection) -> None:
    """An ended hand-off kept neither its address nor that it was cancelled. The log has both."""
    entry, handoff = _ENTRY.c, _HANDOFF.c
    events = (
        sa.select(entry.text, entry.created_at, _CONVERSATION.c.person_id)
        .join_from(_ENTRY, _CONVERSATION, entry.conversation_id == _CONVERSATION.c.id)
        .where(_CONVERSATION.c.handed_off_at.is_not(None), entry.kind == "event")
        .where(entry.text.startswith(_LEFT_EMAIL) | (entry.text == _WITHDREW))
    )
    for text, moment, person_id in db.execute(events.order_by(entry.id)).all():
        current = sa.select(handoff.id).where(handoff.person_id == person_id, handoff.created_at <= moment)
        found = db.scalar(current.order_by(handoff.created_at.desc()).limit(1))
        change = _HANDOFF.update().where(handoff.id == found, handoff.status == "ended")
        if text == _WITHDREW:
            unattended = change.where(handoff.missed_at.is_(None), handoff.taken_at.is_(None))
            at_that_time = unattended.where(handoff.ended_at >= moment - timedelta(minutes=1))
            db.execute(at_that_time.values(status="cancelled"))
        else:
            db.execute(change.values(email=text.removeprefix(_LEFT_EMAIL)))


def _corrected_conversations(db: sa.Connection) -> dict[str, str]:
    """By document. The audit trail also knows those that were renamed or deleted since."""
    audited = db.execute(sa.text("SELECT detail FROM audit_entry WHERE action = 'correction.saved'"))
    found = {match[1]: match[2] for (detail,) in audited if (match := _AUDITED.fullmatch(detail))}
    named = db.execute(sa.text("SELECT id, name FROM document WHERE substr(name, 1, 11) = 'correction-'"))
    return found | {id: match[1] for id, name in named if (match := _CORRECTION.fullmatch(name))}


def _link(db: sa.Connection, origins: sa.Table, corrected: dict[str, str]) -> set[str]:
    """Returns the corrections' titles."""
    owner = sa.text("SELECT p.id FROM conversation c JOIN person p ON p.id = c.person_id WHERE c.id = :id")
    titles: set[str] = set()
    for document_id, conversation_id in corrected.items():
        if document := db.execute(_DOCUMENT.select().where(_DOCUMENT.c.id == document_id)).first():
            titles.add(" ".join((document.title or document.name).split()))
            if person_id := db.scalar(owner, {"id": conversation_id}):
                db.execute(origins.insert().values(document_id=document_id, person_id=person_id))
    return titles


def _retitle_passages(db: sa.Connection, document_ids: set[str]) -> set[str]:
    """In what the log says a model saw. Returns the titles that it found, which may be earlier ones."""
    titles: set[str] = set()
    for row, this in _rows(db, _ENTRY, ["id"], sa.cast(_ENTRY.c.details, sa.Text).contains('"documentId"')):
        pieces = row.details.get("trace", {}).get("pieces", ())
        if found := [one for one in pieces if one.get("details", {}).get("documentId") in document_ids]:
            for piece in found:
                titles.add(piece.get("label", ""))
                piece["label"] = piece["details"]["title"] = _NEUTRAL_TITLE
            db.execute(_ENTRY.update().where(this).values(details=row.details))
    return titles


def _retitle_citations(db: sa.Connection, titles: set[str]) -> None:
    def retitled(message: dict[str, Any]) -> dict[str, Any]:
        for source in message.get("sources") or ():
            if source["title"] in titles and not source.get("url"):
                # A search tool's result names each source in its text too.
                if message["role"] == "tool" and isinstance(message.get("content"), str):
                    old, new = (f"[{source['number']}] {one}\n" for one in (source["title"], _NEUTRAL_TITLE))
                    message["content"] = message["content"].replace(old, new)
                source["title"] = _NEUTRAL_TITLE
        return message

    for table, key, column in (
        (_table("session_message", "session_id sequence body"), ["session_id", "sequence"], "body"),
        (_table("kept_reply", "id steps"), ["id"], "steps"),
        (_ENTRY, ["id"], "body"),
    ):
        for row, this in _rows(db, table, key, table.c[column].contains('"sources"')):
            stored = json.loads(row._mapping[column])
            before, changes = json.dumps(stored), {}
            if table is _ENTRY and not stored.get("content"):
                # The log keeps a message's plain text in a column of its own.
                changes["text"] = retitled(stored | {"content": row.text})["content"]
            for message in stored if isinstance(stored, list) else [stored]:
                retitled(message)
            if json.dumps(stored) != before:
                changes[column] = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
                db.execute(table.update().where(this).values(changes))


def _rows(db: sa.Connection, table: sa.TableClause, key: list[str], wanted: Any) -> Iterator[tuple[Any, Any]]:
    """Each row with the condition that names it, a page at a time."""
    columns = [table.c[name] for name in key]
    first = query = table.select().where(wanted).order_by(*columns).limit(_AT_ONCE)
    while page := db.execute(query).all():
        for row in page:
            yield row, sa.and_(*(column == row._mapping[column.name] for column in columns))
        query = first.where(sa.tuple_(*columns) > tuple(page[-1]._mapping[name] for name in key))
