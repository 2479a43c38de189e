"""A turn ends when it needs an approval, and the visitor's decision starts the next one.

An allowed call runs at most once. The transaction that allows it also stores "outcome unknown" as its result,
and only the run which that transaction admits holds the call. Any retry finds a result, and goes on from it.
"""

from datetime import timedelta

from sqlmodel import col, select

from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import Approval, ApprovalStatus, ChatSession, SessionMessage, Turn, TurnStatus
from aivax_app.core.errors import Conflict, InvalidInput, NotFound
from aivax_app.core.messages import FAILURE_PREFIX, Message, Outcome, tool_result
from aivax_app.gateway.answer import INTERRUPTED
from aivax_app.gateway.events import ApprovalNeeded, ToolFinished, ToolStarted
from aivax_app.gateway.inference import Approved
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes
from aivax_app.transcripts import recorder

LIFETIME = timedelta(minutes=30)

# For each way in which a call is not allowed: what the model reads, and what the log says.
_REFUSALS: dict[str, tuple[ApprovalStatus, Outcome, str, str]] = {
    "declined": (
        ApprovalStatus.DECLINED,
        "declined",
        "the user declined this action. It did not run.",
        "The visitor declined the action.",
    ),
    "passed over": (
        ApprovalStatus.DECLINED,
        "declined",
        "the user wrote another message instead of allowing this action. It did not run.",
        "The visitor wrote another message, which declined the action.",
    ),
    "expired": (
        ApprovalStatus.EXPIRED,
        "cancelled",
        "the user did not allow this action in time. It did not run.",
        "The request for approval expired.",
    ),
    "withdrawn": (
        ApprovalStatus.WITHDRAWN,
        "cancelled",
        "the request for the user's approval was withdrawn. The action did not run.",
        "The request for approval was withdrawn.",
    ),
}
_NOT_STARTED = "the user allowed this action, but the answer ended before it began. It did not run."
_STATUS_OF: dict[Outcome, ApprovalStatus] = {"done": ApprovalStatus.DONE, "unknown": ApprovalStatus.UNKNOWN}


class Closed(Conflict):
    code = "approval_closed"


def begin(db: Db, session: ChatSession, turn: Turn, message_id: str, needed: ApprovalNeeded) -> None:
    approval = Approval(
        session_id=session.id,
        turn_id=turn.id,
        message_id=message_id,
        call=needed.call.model_dump(mode="json", exclude={"extra_content"}),
        summary=needed.summary,
        digest=needed.digest,
        expires_at=now() + LIFETIME,
    )
    approval.idempotency_key = _key_in_doubt(db, approval) or approval.id
    db.add(approval)
    _log(db, session, turn, [_event(approval, f"The visitor was asked to allow: {needed.summary}")])


def _key_in_doubt(db: Db, approval: Approval) -> str | None:
    """A call that repeats one of unknown outcome keeps its key, so that the API can recognise the repeat."""
    same = select(Approval).filter_by(session_id=approval.session_id, digest=approval.digest)
    settled = col(Approval.status).in_([ApprovalStatus.DONE, ApprovalStatus.UNKNOWN])
    last = db.scalar(same.where(settled).order_by(col(Approval.created_at).desc()).limit(1))
    return last.idempotency_key if last and last.status == ApprovalStatus.UNKNOWN else None


@reads
def of_session(db: Db, session_id: str) -> list[Approval]:
    return list(db.exec(select(Approval).filter_by(session_id=session_id).order_by(col(Approval.created_at))))


@reads
def among(db: Db, session_id: str, messages: list[Message]) -> list[Approval]:
    """The approvals that these messages ask for, or are the results of."""
    ids = {message.id for message in messages if message.tool_calls or message.role == "tool"}
    return [one for one in of_session.within(db, session_id) if {one.id, one.message_id} & ids] if ids else []


def get(db: Db, session: ChatSession, approval_id: str) -> Approval:
    approval = db.scalar(select(Approval).filter_by(id=approval_id, session_id=session.id))
    if approval is None:
        raise NotFound("This session has no such approval.")
    return approval


def result_of(db: Db, approval: Approval) -> SessionMessage | None:
    return history.last(db, approval.session_id, SessionMessage.id == approval.id)


def _with_status(db: Db, session_id: str, status: ApprovalStatus) -> Approval | None:
    """A session has at most one that is pending, or running."""
    return db.scalar(select(Approval).filter_by(session_id=session_id, status=status))


def allow(db: Db, session: ChatSession, approval: Approval, turn: Turn) -> Approved:
    approval.status = ApprovalStatus.RUNNING
    _log(db, session, turn, [_event(approval, "The visitor allowed the action.")])
    history.append(db, session, [_result(approval, INTERRUPTED, "unknown")], turn_id=turn.id, generated=True)
    return Approved(approval.tool_call, approval.digest, approval.idempotency_key)


def decline(db: Db, session: ChatSession, approval: Approval, turn: Turn, how: str = "declined") -> None:
    approval.status, outcome, for_model, for_staff = _REFUSALS[how]
    result = _result(approval, FAILURE_PREFIX + for_model, outcome)
    entries = recorder.chained([result], history.last_id(db, session.id))
    _log(db, session, turn, [_event(approval, for_staff), *entries])
    history.append(db, session, [result], turn_id=turn.id, generated=how == "declined")


def withdraw(db: Db, session: ChatSession, how: str = "withdrawn") -> None:
    """Closes the pending approval of a locked session, if it has one. The model is not asked again."""
    if approval := _with_status(db, session.id, ApprovalStatus.PENDING):
        turn = db.get_one(Turn, approval.turn_id)
        decline(db, session, approval, turn, "expired" if approval.expires_at <= now() else how)
        turn.status = TurnStatus.STOPPED
        sessions.announce(db, session)


def make_way(db: Db, session: ChatSession, incoming: list[Message], *, commit: bool = True) -> None:
    """A new message declines the pending approval. A tool result cannot stand in for a decision."""
    if not (approval := _with_status(db, session.id, ApprovalStatus.PENDING)):
        return
    if incoming[0].role == "tool":
        raise InvalidInput(
            f"The open call waits for the user's approval, so it takes no result. "
            f"Send their decision to /approvals/{approval.id}."
        )
    if commit:
        withdraw(db, session, "passed over" if incoming[-1].role == "user" else "withdrawn")


@writes
def settle(db: Db, session_id: str, approval_id: str, run: ToolStarted | ToolFinished | None) -> None:
    """Stores how far an allowed call got. It needs no lease: a result that comes late is still true."""
    session, approval = sessions.locked(db, session_id), db.get(Approval, approval_id)
    if not (session and approval and (row := result_of(db, approval))):
        return
    if isinstance(run, ToolFinished):
        result = run.result.model_copy(update={"id": approval.id})
    else:
        result = row.message if run else _result(approval, FAILURE_PREFIX + _NOT_STARTED, "failed")
    turn = db.get_one(Turn, row.turn_id)
    details = {"failed": result.status != "done"}
    details |= {"cause": run.cause} if isinstance(run, ToolFinished) and run.cause else {}
    if approval.status == ApprovalStatus.RUNNING:
        before = history.last(db, session_id, SessionMessage.sequence < row.sequence)
        elapsed_ms = run.elapsed_ms if isinstance(run, ToolFinished) else 0
        entry = recorder.Entry(
            message=result, parent_id=before and before.id, elapsed_ms=elapsed_ms, details=details
        )
        _log(db, session, turn, [entry])
    elif result.to_storage() != row.body:
        recorder.amend(db, sessions.log_subject(db, session), result, late=True, **details)
    else:
        return
    row.body, approval.status = result.to_storage(), _STATUS_OF.get(result.status, ApprovalStatus.FAILED)
    session.epoch += 1
    sessions.announce(db, session)


def lose_track(db: Db, session: ChatSession) -> None:
    """For a turn that is ended from outside its run, which may have sent the call."""
    if approval := _with_status(db, session.id, ApprovalStatus.RUNNING):
        settle.within(db, session.id, approval.id, ToolStarted(approval.tool_call))


async def expire_overdue(session_id: str | None = None) -> None:
    for overdue in await _overdue(session_id):
        await _expire(overdue)


@reads
def _overdue(db: Db, session_id: str | None) -> list[str]:
    query = select(col(Approval.session_id)).where(
        Approval.status == ApprovalStatus.PENDING, Approval.expires_at <= now()
    )
    return list(db.exec(query.where(Approval.session_id == session_id) if session_id else query))


@writes
def _expire(db: Db, session_id: str) -> None:
    # Checked again under the lock, since a new approval may have taken its place.
    if (session := sessions.locked(db, session_id)) and _overdue.within(db, session_id):
        withdraw(db, session)


def _result(approval: Approval, text: str, outcome: Outcome) -> Message:
    return tool_result(approval.tool_call, text, outcome).model_copy(update={"id": approval.id})


def _event(approval: Approval, text: str) -> recorder.Entry:
    return recorder.Entry("event", text=text, details={"approval": approval.id})


def _log(db: Db, session: ChatSession, turn: Turn, entries: list[recorder.Entry]) -> None:
    recorder.append.within(db, sessions.log_subject(db, session, logged=turn.logged), entries)
