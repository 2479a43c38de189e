"""The calls that a turn waits for a host page to run. They are offered one at a time, and one tab gets each.

A call that has started never moves to another tab, since a tab that went silent may have run it.
"""

from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, select

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import ChatSession, PageCalls, SessionMessage, Turn, TurnStatus
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import CANCELLED, FAILURE_PREFIX, Message, Outcome, Tool, ToolCall, tool_result
from aivax_app.gateway.answer import INTERRUPTED
from aivax_app.gateway.guardrails import redaction
from aivax_app.store import prepared
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes
from aivax_app.transcripts import recorder

MAX_RESULT_LENGTH = 64_000

# How long a call is kept for the tab that asked, before any other may take it.
_HEAD_START = timedelta(seconds=3)
_LEASE = timedelta(seconds=10)
# A tab renews its claim every 3 s. One that only asks for approval loses it to another tab after this long.
_ASKER_GONE = timedelta(seconds=4)
# Marks, in `PageCalls.calls`, a claimed call that has not started.
_ASKING = "asking"
# Longer than the page's own timeouts for confirming and running a call.
_LONGEST = timedelta(minutes=6)

_NOT_RUN = "no open page could run this tool. It did not run."
_NOT_ALLOWED = "the visitor left without allowing this action. It did not run."
_LOST = "the page was closed or lost before it gave a result. The action may or may not have happened."


@dataclass(frozen=True)
class Offered:
    id: str
    name: str
    arguments: str
    started: bool = False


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
        results={call.id: _result("failed", _NOT_RUN) for call in calls if call.function.name not in names},
    )
    _offer_next(waiting)
    db.add(waiting)


def of(db: Db, session: ChatSession) -> PageCalls | None:
    waiting = prepared.get(db, PageCalls, session.id) if session.turn_id else None
    return waiting if waiting and waiting.turn_id == session.turn_id else None


def offered(waiting: PageCalls) -> Offered | None:
    call = next(iter(_unanswered(waiting)), None)
    return call and Offered(
        waiting.offer_id, call.function.name, call.function.arguments, _has_started(waiting)
    )


def forget(db: Db, session_id: str) -> None:
    if waiting := prepared.get(db, PageCalls, session_id):
        db.delete(waiting)
        db.flush()


@writes
def claim(db: Db, session_id: str, offer_id: str, tab: str, starts: bool = True) -> Offered | float | None:
    """Returns the call and renews its lease if this tab gets it; else seconds to wait, or None to give up.

    Without `starts`, the tab only asks its visitor for approval.
    """
    waiting = of(db, sessions.locked_active(db, session_id))
    if not waiting or waiting.offer_id != offer_id or not (calls := _unanswered(waiting)):
        return None
    has_started = _has_started(waiting)
    if waiting.claimed_by not in (None, tab):
        if has_started:
            return None
        free_at = waiting.deadline - _LEASE + _ASKER_GONE
    else:
        free_at = now() if tab in (waiting.asked_by, waiting.claimed_by) else waiting.offered_at + _HEAD_START
    if (wait := (free_at - now()).total_seconds()) > 0:
        return wait
    marked = waiting.calls[calls[0].id] | {_ASKING: not (starts or has_started)}
    waiting.calls = waiting.calls | {calls[0].id: marked}
    waiting.claimed_by, waiting.deadline = tab, min(now() + _LEASE, waiting.offered_at + _LONGEST)
    return offered(waiting)


@writes
def answer(
    db: Db,
    session_id: str,
    offer_id: str,
    tab: str,
    text: str,
    *,
    failed: bool,
    outcome: Outcome | None = None,
) -> Settled | None:
    """Ignores a repeated result, or one from a tab without the claim. A late one corrects the history."""
    session = sessions.locked_active(db, session_id)
    outcome = outcome or ("failed" if failed else "done")
    if len(text) > MAX_RESULT_LENGTH:
        text = f"the tool ran, but its result is longer than {MAX_RESULT_LENGTH:,} characters."
        outcome = "unknown" if outcome == "done" else outcome
    text = redaction.of_text(chat_clients.guardrails_of.within(db, session.client_id), text)
    result, waiting = _result(outcome, storable(text)), of(db, session)
    if not waiting or (waiting.offer_id, waiting.claimed_by) != (offer_id, tab) or not offered(waiting):
        _correct(db, session, offer_id, result)
        return None
    waiting.results = waiting.results | {_unanswered(waiting)[0].id: result}
    waiting.asked_by = tab
    _offer_next(waiting)
    sessions.announce(db, session)
    return None if _unanswered(waiting) else _settled(waiting)


def _correct(db: Db, session: ChatSession, offer_id: str, result: dict[str, str]) -> None:
    """A call that was running when its turn was stopped has the offer's id in the history.

    A generated result is of the server's own tool, which a page may not speak for.
    """
    row = history.last(db, session.id, SessionMessage.id == offer_id, SessionMessage.role == "tool")
    if row and not row.generated and row.message.text == INTERRUPTED:
        corrected = row.message.model_copy(update=result)
        row.body = corrected.to_storage()
        recorder.amend(db, sessions.log_subject(db, session), corrected, late=True)
        session.epoch += 1
        sessions.announce(db, session)


@reads
def overdue(db: Db) -> list[str]:
    return list(db.exec(select(col(PageCalls.session_id)).where(PageCalls.deadline <= now())))


@writes
def give_up(db: Db, session_id: str) -> Settled | None:
    session = sessions.locked(db, session_id)
    waiting = of(db, session) if session and session.expires_at > now() else None
    if waiting is None:
        forget(db, session_id)
        return None
    if waiting.deadline > now():
        return None
    failures = {call.id: _result("failed", _NOT_RUN) for call in _unanswered(waiting)}
    if failures and waiting.claimed_by:
        lost = _result("unknown", _LOST) if _has_started(waiting) else _result("cancelled", _NOT_ALLOWED)
        failures[next(iter(failures))] = lost
    waiting.results = waiting.results | failures
    return _settled(waiting)


def cancel(db: Db, session: ChatSession) -> None:
    """Stops a turn that waits for page calls, and stores the results so far. The session must be locked."""
    if waiting := of(db, session):
        running = _unanswered(waiting)[0].id if _has_started(waiting) else None
        interrupted = {"id": waiting.offer_id, "content": INTERRUPTED, "outcome": "unknown"}
        results = [
            one.model_copy(update=interrupted if one.tool_call_id == running else {"id": new_id()})
            for one in _settled(waiting).results
        ]
        entries = recorder.chained(results, history.last_id(db, session.id))
        recorder.append.within(db, sessions.log_subject(db, session), entries)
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


def _has_started(waiting: PageCalls) -> bool:
    calls = _unanswered(waiting)
    return bool(calls and waiting.claimed_by and not waiting.calls[calls[0].id].get(_ASKING))


def _result(outcome: Outcome, text: str) -> dict[str, str]:
    """Fields of the tool's message. A failure gets a prefix, since the model sees only the text."""
    return {"outcome": outcome, "content": text if outcome == "done" else FAILURE_PREFIX + text}


def _settled(waiting: PageCalls) -> Settled:
    def message(call: ToolCall) -> Message:
        given = waiting.results.get(call.id, {})
        # Release 0.1.0 stored the text alone.
        fields = {"content": given, "outcome": None} if isinstance(given, str) else given
        return tool_result(call, CANCELLED, "cancelled").model_copy(update=fields)

    calls = map(ToolCall.model_validate, waiting.calls.values())
    return Settled(waiting.offer_id, waiting.asked_by, [*map(message, calls)])
