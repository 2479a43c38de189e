"""Whose a conversation is, and when it is due: assigning, transferring, snoozing and reopening."""

from datetime import datetime, timedelta

from sqlalchemy import delete, update
from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.accounts.staff import Account, Member
from aivax_app.chat.handoffs import handoffs
from aivax_app.chat.sessions import sessions
from aivax_app.chat.tables import ChatSession, Handoff, HandoffStatus
from aivax_app.core.errors import Conflict, InvalidInput, NotFound
from aivax_app.desk import notes
from aivax_app.desk.tables import ReadMark
from aivax_app.jobs.idleness import unless_empty
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

MAX_SNOOZE_DAYS = 90


@writes
def assign(db: Db, session_id: str, by: Member, assignee_id: str | None) -> None:
    """None leaves it unassigned. A held conversation stays held, so the assistant does not step in."""
    session = sessions.locked_active(db, session_id)
    account = db.get(Account, assignee_id, with_for_update={"read": True}) if assignee_id else None
    if assignee_id and account is None:
        raise NotFound("No such member.")
    handoff = handoffs.of(db, session_id)
    if account is None and handoff is None:
        return
    handoff = handoff or put_in_inbox(db, session, by.name)
    if handoff.assignee_id != (account and account.id):
        give(db, session, handoff, account and account.member, by)
        audit.record.within(db, None, "inbox.assigned", session.id, account.email if account else "")


def give(db: Db, session: ChatSession, handoff: Handoff, assignee: Member | None, by: Member) -> None:
    handoff.assignee_id, handoff.assigned_at = assignee and assignee.id, now()
    if handoff.status == HandoffStatus.HELD:
        # The visitor hears the new name with its first reply.
        handoff.member_id = handoff.assignee_id
    handoffs.keep_alive(session)
    if assignee is None:
        handoffs.record(db, session, "unassigned", f"{by.name} unassigned it.", author=by.name)
        return
    said = f"{by.name} assigned it to {assignee.name}."
    handoffs.record(db, session, "assigned", said, author=by.name, assignee=assignee.name)
    if assignee.id != by.id:
        db.exec(delete(ReadMark).filter_by(handoff_id=handoff.id, member_id=assignee.id))
        handoffs.notify(
            db, session, handoff, "assigned", "A conversation was assigned", assignee=assignee.email
        )


@writes
def transfer(db: Db, session_id: str, by: Member, assignee_id: str | None, note: str, key: str = "") -> None:
    """Assigns it and adds the private note, if there is one: both or neither."""
    assign.within(db, session_id, by, assignee_id)
    if note.strip():
        notes.add.within(db, session_id, by, note, key)


@writes
def snooze(db: Db, session_id: str, by: Member, until: datetime | None) -> None:
    """Hides it until then, or until the visitor writes. None ends the snooze now."""
    if until and not now() < until <= now() + timedelta(days=MAX_SNOOZE_DAYS):
        raise InvalidInput(f"Snooze until a time within the next {MAX_SNOOZE_DAYS} days.")
    session = sessions.locked_active(db, session_id)
    handoff = handoffs.of(db, session_id)
    if handoff is None:
        raise Conflict("This conversation is not open in the inbox.")
    if handoff.snoozed_until == until:
        return
    handoff.snoozed_until = until
    handoffs.keep_alive(session)
    what, did = ("snoozed", "snoozed it") if until else ("woken", "ended the snooze")
    handoffs.record(db, session, what, f"{by.name} {did}.", author=by.name, until=until and until.isoformat())


@writes
def reopen(db: Db, session_id: str, by: Member) -> None:
    """Brings back a closed or snoozed conversation, with its assignee and its address."""
    session = sessions.locked_active(db, session_id)
    if handoffs.of(db, session_id):
        snooze.within(db, session_id, by, None)
    else:
        put_in_inbox(db, session, by.name)


def put_in_inbox(db: Db, session: ChatSession, by: str) -> Handoff:
    """For a locked session that has no open hand-off. It continues the closed one, if there is one."""
    closed = handoffs.latest(db, session.id)
    handoff = closed or handoffs.begin(db, session, "staff")
    handoff.status, handoff.session_id, handoff.ended_at = HandoffStatus.QUEUED, session.id, None
    handoff.member_id, handoff.member_name, handoff.closed_by, handoff.closed_by_id = None, "", "", None
    handoff.news += 1
    handoffs.keep_alive(session)
    what, did = ("reopened", "reopened it") if closed else ("queued", "put it in the inbox")
    handoffs.record(db, session, what, f"{by} {did}.", author=by)
    return handoff


@unless_empty(Handoff)
async def wake_snoozed() -> None:
    if await _is_any_due():
        await _wake()


@reads
def _is_any_due(db: Db) -> bool:
    return db.scalar(select(Handoff.id).where(col(Handoff.snoozed_until) <= now()).limit(1)) is not None


@writes
def _wake(db: Db) -> None:
    due = update(Handoff).where(col(Handoff.snoozed_until) <= now())
    db.exec(due.values(snoozed_until=None, news=Handoff.news + 1))
