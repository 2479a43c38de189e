"""Taking over a live conversation, replying and handing it back, and the timeouts for each."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import and_, or_
from sqlmodel import col, select

from aivax_app.accounts.staff import Account, Member, Role
from aivax_app.chat.approvals import approvals
from aivax_app.chat.handoffs import delivery, handoffs, ratings
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.sessions import history, sessions, webhook_events
from aivax_app.chat.tables import WEB, ChatSession, Handoff, HandoffStatus, TurnStatus
from aivax_app.chat.turns import leases, turns
from aivax_app.core.errors import Conflict, InvalidInput
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import Message, Part
from aivax_app.jobs import hold
from aivax_app.jobs.idleness import unless_empty
from aivax_app.store.columns import now
from aivax_app.store.database import Db, after_commit, reads, writes
from aivax_app.transcripts import recorder

MAX_REPLY_LENGTH = 10_000

_STOP_SECONDS = 2
_STOP_CHECK_SECONDS = 0.05
_NO_DEADLINE = datetime(3000, 1, 1, tzinfo=UTC)
_NOT_HELD = "You do not hold this conversation. Take it first."


def outsider(name: str) -> Member:
    """Someone at another help desk, who acts through the API and has no account here."""
    return Member("", "", Role.SUPPORT, " ".join(name.split()))


async def take(session_id: str, member: Member) -> None:
    """Any active conversation can be taken, whether or not anyone asked for a person."""
    if not await _claim(session_id, member):
        return
    # Only the running turn has the text streamed so far, so give it a moment to save that.
    with suppress(TimeoutError):
        async with asyncio.timeout(_STOP_SECONDS):
            while await leases.is_answering(session_id):  # noqa: ASYNC110 (the run may be on another replica)
                await asyncio.sleep(_STOP_CHECK_SECONDS)
    await _introduce(session_id, member)


@writes
def _claim(db: Db, session_id: str, member: Member) -> bool:
    """False if this member has it already."""
    session = sessions.locked_active(db, session_id)
    handoff = handoffs.of(db, session_id) or handoffs.begin(db, session, "staff")
    if handoff.status == HandoffStatus.HELD and handoff.member_id == member.id:
        return False
    _hold(session, handoff, member)
    handoff.deadline = now() + handoffs.PATIENCE
    page_calls.cancel(db, session)
    approvals.withdraw(db, session)
    if turn := leases.running(db, session):
        turn.stop_requested = True
        after_commit(db, lambda: turns.nudge(session_id))
    return True


def _hold(session: ChatSession, handoff: Handoff, member: Member) -> None:
    """A member who holds it is also its assignee. A reply through the API changes neither."""
    if member.id:
        if handoff.status == HandoffStatus.HELD and handoff.member_id not in (None, member.id):
            raise Conflict("A colleague has already taken this conversation.")
        if handoff.assignee_id != member.id:
            handoff.assignee_id, handoff.assigned_at = member.id, now()
        handoff.member_id = member.id
    handoff.status, handoff.member_name = HandoffStatus.HELD, member.name
    handoff.taken_at = handoff.taken_at or now()
    handoffs.keep_alive(session)


@writes
def _introduce(db: Db, session_id: str, member: Member) -> None:
    session = sessions.locked_active(db, session_id)
    handoff = handoffs.held(db, session.id)
    if handoff is None or handoff.member_id != member.id:
        raise Conflict(_NOT_HELD)
    _join(db, session, member)


def _join(db: Db, session: ChatSession, member: Member) -> None:
    silence(db, session)
    _mark(db, session, "joined", member.name)
    handoffs.record(db, session, "taken", f"{member.name} took the conversation.", author=member.name)


def silence(db: Db, session: ChatSession) -> None:
    """Stops the running answer, and leaves none to resume or retry."""
    if turn := leases.running(db, session):
        leases.cut_short(db, session, turn, TurnStatus.STOPPED)
    page_calls.cancel(db, session)
    approvals.withdraw(db, session)
    session.turn_id = None


@writes
def reply(
    db: Db, session_id: str, member: Member, text: str, key: str, attachments: Sequence[Part] = ()
) -> str:
    """Takes the conversation too, if it is in the inbox and no colleague holds it. Returns the message's id.

    A reply with the same `key` is the same reply, and is sent once.
    """
    text = storable(text).strip()
    if not text and not attachments:
        raise InvalidInput("Write a reply first.")
    if len(text) > MAX_REPLY_LENGTH:
        raise InvalidInput(f"A reply holds up to {MAX_REPLY_LENGTH:,} characters.")
    session, key = sessions.locked_active(db, session_id), f"staff:{key[:100]}"
    if sent := history.with_key(db, session_id, key):
        return sent.id
    handoff = handoffs.of(db, session_id)
    if handoff is None:
        raise Conflict("This conversation is not open. Reopen it or take it first.")
    is_new_voice = handoff.status != HandoffStatus.HELD or handoff.member_name != member.name
    _hold(session, handoff, member)
    if is_new_voice:
        _join(db, session, member)
    else:
        silence(db, session)
    parts = [*(Message(role="assistant", content=text).parts if text else ()), *attachments]
    written = Message(role="assistant", name=member.name, content=parts if attachments else text)
    *cancelled, message = history.continuation(
        history.open_calls(db, session_id), [written], may_end_open=False
    )
    file_ids = tuple(part.file_id for part in attachments if part.file_id)
    delivery.send(db, session, delivery.Reply(str(message.id), member.name, text, file_ids))
    entries = recorder.chained([*cancelled, message], history.last_id(db, session_id))
    signed = {"author": member.name, "authorId": member.id}
    entries[-1] = recorder.Entry(message=message, parent_id=entries[-1].parent_id, details=signed)
    recorder.append.within(db, sessions.log_subject(db, session), entries)
    history.append(db, session, cancelled)
    history.append(db, session, [message], author=member.name, client_key=key)
    handoff.deadline, handoff.waiting_since = _NO_DEADLINE, None
    handoff.first_reply_at = handoff.first_reply_at or now()
    _after_reply(db, session, handoff, message)
    return str(message.id)


def _after_reply(db: Db, session: ChatSession, handoff: Handoff, message: Message) -> None:
    """What else a stored reply sets off, in its transaction."""
    sessions.announce(db, session)


@writes
def release(db: Db, session_id: str, member: Member, *, close: bool) -> None:
    """Hands it back or closes it. Any member may, so that an absent colleague blocks nobody."""
    session = sessions.locked_active(db, session_id)
    handoff = handoffs.of(db, session_id)
    if handoff is None:
        return
    if handoff.status == HandoffStatus.HELD:
        silence(db, session)
        _mark(db, session, "closed" if close else "left", handoff.member_name)
    elif close:
        handoffs.tell(db, session, delivery.Notice("closed"))
    else:
        raise Conflict("Nobody holds this conversation, so the assistant is answering already.")
    handoffs.end(db, session, handoff)
    handoffs.keep_alive(session)
    what, did = ("closed", "closed the request") if close else ("handed_back", "handed back to the assistant")
    handoffs.record(db, session, what, f"{member.name} {did}.", author=member.name)
    if close:
        _after_close(db, session, handoff, member)


def _after_close(db: Db, session: ChatSession, handoff: Handoff, member: Member) -> None:
    """What else closing sets off, in its transaction."""
    handoff.closed_by, handoff.closed_by_id = member.name, member.id or None
    webhook_events.close(db, session, "staff", member.name)
    ratings.ask(db, session, handoff)


def _mark(db: Db, session: ChatSession, kind: Literal["joined", "left", "closed"], name: str) -> None:
    history.append_notice(db, session, kind, name)
    handoffs.tell(db, session, delivery.Notice(kind, name))


_DESERTED = and_(
    col(Handoff.status) == HandoffStatus.HELD,
    col(Handoff.member_id).is_not(None),
    col(Handoff.member_id).not_in(select(col(Account.id))),
)


@unless_empty(Handoff)
async def settle_overdue() -> None:
    """Ends hand-offs that have timed out, and frees those held by an absent or removed member."""
    for session_id in await _overdue():
        await _settle(session_id)


def settle_restored(db: Db, held_since: datetime) -> None:
    """Settles the overdue hand-offs that `settle_overdue` skips while outgoing work is held."""
    for session_id in db.exec(_due().where(_is_restored(held_since))).all():
        _settle.within(db, session_id)


def _is_restored(held_since: datetime) -> Any:
    """Messenger hand-offs from the backup may be resolved by now, and a notice would reach a real phone."""
    return and_(col(ChatSession.channel) != WEB, col(Handoff.created_at) < held_since)


@reads
def _overdue(db: Db) -> list[str]:
    overdue = list(db.exec(_due()))
    if overdue and (held_since := hold.since.within(db)):
        return list(db.exec(_due().where(~_is_restored(held_since))))
    return overdue


def _due() -> Any:
    timed = col(Handoff.status).in_([HandoffStatus.WAITING, HandoffStatus.HELD])
    due = or_(col(Handoff.deadline) <= now(), _DESERTED)
    return select(col(ChatSession.id)).join(Handoff).where(timed, due, ChatSession.expires_at > now())


@writes
def _settle(db: Db, session_id: str) -> None:
    session = sessions.locked(db, session_id)
    handoff = handoffs.of(db, session_id)
    if session is None or handoff is None or handoff.status in handoffs.UNTIMED:
        return
    is_held = handoff.status == HandoffStatus.HELD
    deserted = is_held and handoff.member_id and db.get(Account, handoff.member_id) is None
    if not deserted and handoff.deadline > now():
        return
    if is_held:
        silence(db, session)
        _mark(db, session, "left", handoff.member_name)
    if deserted:
        handoffs.wait(db, session, handoff)
        handoffs.record(db, session, "requested", f"{handoff.member_name} is no longer on the team.")
        handoffs.notify(db, session, handoff, "requested", "A visitor is waiting for a person")
    else:
        handoffs.miss(db, session, handoff)
    handoff.member_id, handoff.member_name = None, ""
