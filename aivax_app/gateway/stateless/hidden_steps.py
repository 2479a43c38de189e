"""Keeps a reply's server-side steps, and puts them back when a stateless caller sends that reply again."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Index, Row, bindparam, delete, insert, update
from sqlmodel import SQLModel, select

from aivax_app.core.messages import Message
from aivax_app.core.settings import settings
from aivax_app.gateway.stateless.history_marks import Mark, digest
from aivax_app.store.columns import now, owned_by, text
from aivax_app.store.database import Db, writes

LIFETIME = timedelta(hours=1)
MAX_REPLIES = 2500

_MESSAGES = TypeAdapter(list[Message])


class KeptReply(SQLModel, table=True):
    """A reply without steps is stored too, as hashes only, so that it is not mistaken for one with steps."""

    __tablename__ = "kept_reply"  # pyright: ignore[reportAssignmentType]
    __table_args__ = (Index(None, "conversation", "id"),)

    id: str = text(primary_key=True)
    conversation: str = text()
    person_id: str | None = owned_by("person", None, index=True)
    chain: str = text()
    previous: str = text()
    whole: str = text()
    words: str = text()
    calls: str = text()
    steps: str | None = text(None)
    expires_at: datetime


_TABLE = SQLModel.metadata.tables["kept_reply"]
_KEPT = _TABLE.c
_COMPARED: list[Any] = [
    *_KEPT["id", "chain", "previous", "whole", "words", "calls"],
    _KEPT.steps.is_not(None).label("has"),
]
_LIVING = (
    select(*_COMPARED)
    .where(_KEPT.conversation == bindparam("key"), _KEPT.expires_at > bindparam("moment"))
    .order_by(_KEPT.id.desc())
    .limit(MAX_REPLIES)
)
_RENEWAL = update(_TABLE).where(_KEPT.conversation == bindparam("key"), _KEPT.id >= bindparam("oldest"))
_INSERT = insert(_TABLE)

# Ways to match a reply, surest first. Some providers reuse call ids, so `previous` is tried with them first.
_SIGNS: tuple[Callable[[Any], Hashable], ...] = (
    lambda reply: reply.id,
    lambda reply: reply.chain,
    lambda reply: reply.calls and (reply.calls, reply.previous),
    lambda reply: reply.calls,
    lambda reply: reply.words and (reply.words, reply.previous),
    lambda reply: reply.words,
)


@dataclass
class Recalled:
    """The stored steps of a conversation that match the history which the caller sent."""

    key: str
    person_id: str | None
    oldest_id: str | None = None
    restored: dict[int, list[Message]] = field(default_factory=dict)
    """By position in the history: the messages that replace the one there."""
    anchor: tuple[int, str] | None = None
    """If the history lacks its beginning: its first reply's position, and the chain id that it had."""


def nothing_yet(scope: str, token: str, person_id: str | None) -> Recalled:
    return Recalled(digest(scope, token, person_id or ""), person_id)


def recall(db: Db, blank: Recalled, history: list[Message], marks: list[Mark]) -> Recalled:
    kept = db.exec(_LIVING, params={"key": blank.key, "moment": now()}).all()
    if not kept:
        return blank
    replies = [position for position, message in enumerate(history) if message.role == "assistant"]
    matches = _matched({position: marks[position] for position in replies}, kept)
    recalled = Recalled(blank.key, blank.person_id, kept[-1].id)
    if wanted := {reply.id: position for position, reply in matches.items() if reply.has}:
        for reply_id, stored in db.exec(select(_KEPT.id, _KEPT.steps).where(_KEPT.id.in_(wanted))):
            position = wanted[reply_id]
            unchanged = matches[position].whole == marks[position].whole
            recalled.restored[position] = _restored(
                _MESSAGES.validate_json(stored), history, position, unchanged=unchanged
            )
    if replies and (first := matches.get(replies[0])):
        mark = marks[replies[0]]
        if first.whole == mark.whole and (replies[0] == 0 or first.previous == mark.previous):
            recalled.anchor = (replies[0], first.chain)
    return recalled


def _matched(replies: dict[int, Mark], kept: Sequence[Row[Any]]) -> dict[int, Row[Any]]:
    """Uses each stored reply once. Equal ones are matched from the end, as callers drop the oldest first."""
    matches: dict[int, Row[Any]] = {}
    for sign in _SIGNS:
        if len(matches) == len(replies):
            break
        # Tracked by chain, so that matching a regenerated reply also uses up its earlier versions.
        spent = {reply.chain for reply in matches.values()}
        candidates: dict[Hashable, list[Row[Any]]] = defaultdict(list)
        for reply in reversed(kept):
            if value := sign(reply):
                candidates[value].append(reply)
        for position in reversed(replies):
            alike = [] if position in matches else candidates[sign(replies[position])]
            while alike and alike[-1].chain in spent:
                alike.pop()
            if alike:
                matches[position] = alike.pop()
                spent.add(matches[position].chain)
    return matches


def _restored(
    steps: list[Message], history: list[Message], position: int, *, unchanged: bool
) -> list[Message]:
    present = _calls_of_exchange(history, position)
    if unchanged and not any((step.tool_call_id, step.name) in present for step in steps):
        return steps
    # Keep the caller's version of the reply, and put the server's calls that it lacks before it.
    results = [
        step for step in steps if step.role == "tool" and (step.tool_call_id, step.name) not in present
    ]
    missing = {(result.tool_call_id, result.name) for result in results}
    silent: list[Message] = []
    for step in steps:
        if calls := [call for call in step.tool_calls or () if (call.id, call.function.name) in missing]:
            silent.append(step.model_copy(update={"content": None, "tool_calls": calls}))
        elif (step.tool_call_id, step.name) in missing:
            silent.append(step)
    return [*silent, history[position]]


def _calls_of_exchange(history: list[Message], position: int) -> set[tuple[str | None, str | None]]:
    """The id and name of each call that the caller has put into this exchange, up to the reply."""
    present: set[tuple[str | None, str | None]] = set()
    while position >= 0 and history[position].role != "user":
        present.update((call.id, call.function.name) for call in history[position].tool_calls or ())
        position -= 1
    return present


def keep(db: Db, recalled: Recalled, reply: Mark | None, steps: list[Message]) -> None:
    """Adds a reply, and gives the conversation another hour."""
    expiry = {"expires_at": now() + LIFETIME}
    if recalled.oldest_id:
        db.exec(_RENEWAL, params={"key": recalled.key, "oldest": recalled.oldest_id} | expiry)
    if reply:
        plain = [step.model_copy(update={"reasoning": None, "id": None}) for step in steps]
        stored = _MESSAGES.dump_json(plain, exclude_none=True).decode() if steps else None
        owner = {"conversation": recalled.key, "person_id": recalled.person_id}
        db.exec(_INSERT, params=reply._asdict() | owner | expiry | {"steps": stored})


@writes
def sweep_expired(db: Db) -> None:
    # Allow for a running request, which renews the replies that it recalled only when it ends.
    cutoff = now() - timedelta(seconds=settings().turn_timeout)
    db.exec(delete(_TABLE).where(_KEPT.expires_at < cutoff))
