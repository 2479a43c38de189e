"""Writes a turn's steps to the history and the log together, if its run still holds the lease."""

from dataclasses import dataclass, replace

from aivax_app.chat.approvals import approvals
from aivax_app.chat.clients import limits
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import ChatSession, SessionMessage, Turn, TurnStatus
from aivax_app.chat.turns import leases
from aivax_app.chat.turns.admission import Admitted
from aivax_app.core.errors import AivaxError, Conflict, WorkerStopped
from aivax_app.gateway.answer import Answer, Step
from aivax_app.providers.usage import meter
from aivax_app.store import prepared
from aivax_app.store.database import Db, writes
from aivax_app.transcripts import recorder


@dataclass(frozen=True)
class Progress:
    """How much of an answer is saved."""

    parent_id: str | None
    sequence: int
    steps: int = 0


@writes
def save_steps(db: Db, admitted: Admitted, saved: Progress, steps: list[Step]) -> Progress:
    return _save(db, admitted, _held(db, admitted), saved, steps, ending=None)


@writes
def save_approved(db: Db, admitted: Admitted, answer: Answer) -> None:
    assert admitted.decided
    approvals.settle.within(db, admitted.session.id, str(admitted.decided.id), answer.approved)


@writes
def save_ending(
    db: Db, admitted: Admitted, saved: Progress, answer: Answer, status: TurnStatus, error: AivaxError | None
) -> Conflict | None:
    """Returns a conflict if the run has lost its lease. Its text and cost are logged even then."""
    holding = _held(db, admitted)
    if admitted.inference.approved:
        save_approved.within(db, admitted, answer)
    if holding is None and answer.steps and _is_stored(db, admitted, answer.steps[-1]):
        return None
    cut_short = status not in (TurnStatus.DONE, TurnStatus.AWAITING_TOOLS)
    saved = _save(db, admitted, holding, saved, answer.steps, ending=status if cut_short else None)
    limits.count_tokens(db, admitted.client.id, meter.all_tokens(answer.preparation))
    if error:
        entry = answer.error_entry(error, saved.parent_id)
        if admitted.is_unasked:
            entry.details["unasked"] = True
        recorder.append.within(db, admitted.subject, [entry])
    else:
        recorder.charge(db, admitted.subject, answer.calls_without_message)
    if holding is None:
        return _why_not_held(db, admitted)
    session, turn = holding
    turn.status, turn.error_code = status, error and error.code
    if isinstance(error, WorkerStopped):
        history.drop_after(db, session, admitted.session.last_sequence - admitted.stored)
    if status == TurnStatus.AWAITING_TOOLS and answer.awaits:
        approvals.begin(db, session, turn, answer.steps[-1].id, answer.awaits)
    elif status == TurnStatus.AWAITING_TOOLS and admitted.tab:
        page_calls.begin(db, turn, answer.client_calls, admitted.inference.tools, admitted.tab)
    if not turn.commits:
        db.delete(turn)
    sessions.announce(db, session)
    prepared.flush_last(db, ChatSession, Turn, SessionMessage)
    return None


def _why_not_held(db: Db, admitted: Admitted) -> Conflict:
    turn = db.get(Turn, admitted.turn.id)
    if turn and (turn.status == TurnStatus.INTERRUPTED or turn.lease != admitted.turn.lease):
        return Conflict("This answer was interrupted. Try again.", code="interrupted")
    return Conflict("The session was reset or ended during this answer.", code="cancelled")


def _held(db: Db, admitted: Admitted) -> tuple[ChatSession, Turn] | None:
    return leases.held(db, admitted.session.id, admitted.turn.id, admitted.turn.lease)


def _is_stored(db: Db, admitted: Admitted, step: Step) -> bool:
    """Whether an earlier attempt stored the step, though its connection broke during the commit."""
    return history.last(db, admitted.session.id, SessionMessage.id == step.id) is not None


def _save(
    db: Db,
    admitted: Admitted,
    holding: tuple[ChatSession, Turn] | None,
    saved: Progress,
    steps: list[Step],
    *,
    ending: TurnStatus | None,
) -> Progress:
    for step in steps[saved.steps :]:
        messages, usage = step.messages(), step.usage
        if holding and holding[0].last_sequence > saved.sequence and _is_stored(db, admitted, step):
            saved = Progress(messages[-1].id, holding[0].last_sequence, saved.steps + 1)
            continue
        cut = ending if step is steps[-1] else None
        # A rewording replaces the old answer only if it finished.
        commits = admitted.turn.commits and not (cut and admitted.replaces)
        marks = {"ending": cut, "uncommitted": not (holding and commits), "unasked": admitted.is_unasked}
        entries = step.log_entries(saved.parent_id, **{name: mark for name, mark in marks.items() if mark})
        recorder.append.within(db, admitted.subject, entries)
        limits.count_tokens(db, admitted.client.id, meter.all_tokens(step.calls))
        saved = replace(
            saved, parent_id=messages[-1].id if messages else saved.parent_id, steps=saved.steps + 1
        )
        if holding is None:
            continue
        session, turn = holding
        session.token_count += usage.total_tokens
        turn.prompt_tokens += usage.prompt_tokens
        turn.completion_tokens += usage.completion_tokens
        turn.partial_text = ""
        if commits and messages:
            if admitted.replaces:
                history.drop_after(db, session, admitted.replaces.sequence - 1)
            if cut:
                messages[0] = history.clipped(messages[0], history.MAX_UNFINISHED_KEPT)
            first, *results = history.append(
                db, session, messages, logged=turn.logged, turn_id=turn.id, generated=True, ending=cut
            )
            first.tokens = usage.total_tokens
            for result in results:
                result.ending = None
            saved = replace(saved, sequence=session.last_sequence)
            sessions.announce(db, session)
    return saved
