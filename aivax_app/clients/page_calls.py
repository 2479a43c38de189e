"""The calls that a turn waits for a host page to run. They are offered one at a time, and one tab gets each.

A claim is never handed on, since a tab that fell silent may have acted already.
"""

from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, select

from aivax_app.clients import history, sessions
from aivax_app.clients.tables import ChatSession, PageCalls, Turn, TurnStatus
from aivax_app.foreign_json import storable
from aivax_app.gateway.answer import CANCELLED
from aivax_app.gateway.calling import FAILURE_PREFIX
from aivax_app.logs import recording
from aivax_app.messages import Message, Tool, ToolCall, tool_result
from aivax_app.store import records
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

MAX_RESULT_LENGTH = 64_000

# How long a call is kept for the tab that asked, before any other may take it.
_HEAD_START = timedelta(seconds=3)
_LEASE = timedelta(seconds=10)
# Above the page's own limits for confirming and running.
_LONGEST = timedelta(minutes=6)

_NOT_RUN = "no open page could run this tool. It did not run."
_LOST = "the page was closed or lost before it gave a result. The action may or may not have happened."


@dataclass(frozen=True)
class Offered:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Settled:
    """Every call has its result, and the turn can go on."""

    offer_id: str
    tab: str
    results: list[Message]


def begin(db: Db, turn: Turn, calls: list[ToolCall], tools: list[Tool], tab: str) -> None:
    """A call to a client-side tool that is not the page's, such as a worker's, is never shown to it."""
    names = {tool.function.name for tool in tools}
    waiting = PageCalls(
        session_id=turn.session_id,
        turn_id=turn.id,
        asked_by=tab,
        calls={call.id: call.model_dump(mode="json") for call in calls},
        results={call.id: FAILURE_PREFIX + _NOT_RUN for call in calls if call.function.name not in names},
    )
    _offer_next(waiting)
    db.add(waiting)


def of(db: Db, session: ChatSession) -> PageCalls | None:
    waiting = records.get(db, PageCalls, session.id) if session.turn_id else None
    return waiting if waiting and waiting.turn_id == session.turn_id else None


def offered(waiting: PageCalls) -> Offered | None:
    call = next(iter(_unanswered(waiting)), None)
    return call and Offered(waiting.offer_id, call.function.name, call.function.arguments)


def forget(db: Db, session_id: str) -> None:
    if waiting := records.get(db, PageCalls, session_id):
        db.delete(waiting)
        db.flush()


@writes
def claim(db: Db, session_id: str, offer_id: str, tab: str) -> Offered | float | None:
    """The call if it is this tab's, which renews its lease. Else the seconds to wait, or None to give up."""
    waiting = of(db, sessions.locked_active(db, session_id))
    if not waiting or waiting.offer_id != offer_id or waiting.claimed_by not in (None, tab):
        return None
    wait = (waiting.offered_at + _HEAD_START - now()).total_seconds()
    if tab != waiting.asked_by and wait > 0:
        return wait
    waiting.claimed_by, waiting.deadline = tab, min(now() + _LEASE, waiting.offered_at + _LONGEST)
    return offered(waiting)


@writes
def answer(db: Db, session_id: str, offer_id: str, tab: str, text: str, *, failed: bool) -> Settled | None:
    """A result that is late, repeated or not the claimant's changes nothing."""
    session = sessions.locked_active(db, session_id)
    waiting = of(db, session)
    if not waiting or (waiting.offer_id, waiting.claimed_by) != (offer_id, tab) or not offered(waiting):
        return None
    if len(text) > MAX_RESULT_LENGTH:
        text, failed = f"the tool ran, but its result is longer than {MAX_RESULT_LENGTH:,} characters.", True
    result = storable(FAILURE_PREFIX + text if failed else text)
    waiting.results = waiting.results | {_unanswered(waiting)[0].id: result}
    waiting.asked_by = tab
    _offer_next(waiting)
    sessions.announce(db, session)
    return None if _unanswered(waiting) else _settled(waiting)


@reads
def overdue(db: Db) -> list[str]:
    return list(db.scalars(select(col(PageCalls.session_id)).where(PageCalls.deadline <= now())))


@writes
def give_up(db: Db, session_id: str) -> Settled | None:
    session = sessions.locked(db, session_id)
    waiting = of(db, session) if session and session.expires_at > now() else None
    if waiting is None:
        forget(db, session_id)
        return None
    if waiting.deadline > now():
        return None
    failures = {call.id: FAILURE_PREFIX + _NOT_RUN for call in _unanswered(waiting)}
    if failures and waiting.claimed_by:
        failures[next(iter(failures))] = FAILURE_PREFIX + _LOST
    waiting.results = waiting.results | failures
    return _settled(waiting)


def cancel(db: Db, session: ChatSession) -> None:
    """Ends the turn of a locked session here, keeping the results that it has."""
    if waiting := of(db, session):
        results = [one.model_copy(update={"id": new_id()}) for one in _settled(waiting).results]
        entries = recording.chained(results, history.last_id(db, session.id))
        recording.append.within(db, sessions.log_subject(db, session), entries)
        history.append(db, session, results, turn_id=waiting.turn_id)
        db.get_one(Turn, waiting.turn_id).status = TurnStatus.STOPPED
        forget(db, session.id)
        sessions.announce(db, session)


def _offer_next(waiting: PageCalls) -> None:
    waiting.offer_id, waiting.claimed_by, waiting.offered_at = new_id(), None, now()
    # With nothing left, the deadline only covers a server that stops before it resumes the turn.
    waiting.deadline = now() + (_LEASE if _unanswered(waiting) else _HEAD_START)


def _unanswered(waiting: PageCalls) -> list[ToolCall]:
    return [ToolCall.model_validate(call) for id, call in waiting.calls.items() if id not in waiting.results]


def _settled(waiting: PageCalls) -> Settled:
    calls = map(ToolCall.model_validate, waiting.calls.values())
    results = [tool_result(call, waiting.results.get(call.id, CANCELLED)) for call in calls]
    return Settled(waiting.offer_id, waiting.asked_by, results)
