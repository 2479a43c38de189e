"""Shares new requests among the available members, for the chat clients that ask for it."""

from sqlalchemy import func
from sqlmodel import col, select

from aivax_app.accounts import presence
from aivax_app.accounts.staff import Account
from aivax_app.chat.handoffs import handoffs
from aivax_app.chat.sessions import sessions
from aivax_app.chat.tables import ChatClient, Handoff, HandoffStatus
from aivax_app.desk import takeover, triage, views
from aivax_app.desk.tables import RoundRobinTurn
from aivax_app.jobs.idleness import unless_empty
from aivax_app.store.database import Db, lock_name, reads, writes

MAX_WAITING_EACH = 10
"""A member with this many unanswered visitors is passed over, or the first in would get the whole night's."""

_AT_ONCE = 50
_BY = takeover.outsider("Round-robin")


@unless_empty(Handoff)
async def share_out() -> None:
    for session_id in await _unassigned():
        if not await _give(session_id):
            return


@reads
def _unassigned(db: Db) -> list[str]:
    """Those who are at the chat now come first. One that somebody unassigned is left alone."""
    if not presence.available(db):
        return []
    clients = [one.id for one in db.exec(select(ChatClient)) if one.parameters.assign_by_round_robin]
    if not clients or not _with_room(db):
        return []
    new = views.open_ones(select(Handoff.session_id)).where(
        views.IS_AWAKE,
        col(Handoff.client_id).in_(clients),
        col(Handoff.assignee_id).is_(None),
        col(Handoff.assigned_at).is_(None),
        Handoff.status != HandoffStatus.HELD,
    )
    ordered = new.order_by(Handoff.status != HandoffStatus.WAITING, col(Handoff.created_at))
    return list(db.exec(ordered.limit(_AT_ONCE)))


def _with_room(db: Db) -> list[str]:
    available = presence.available(db)
    unanswered = views.open_ones(select(Handoff.assignee_id)).where(
        col(Handoff.assignee_id).in_(available), views.IS_AWAKE, col(Handoff.waiting_since).is_not(None)
    )
    full = set(db.exec(unanswered.group_by(Handoff.assignee_id).having(func.count() >= MAX_WAITING_EACH)))
    return [member_id for member_id in available if member_id not in full]


@writes
def _give(db: Db, session_id: str) -> bool:
    """False if nobody can take more. The lock makes replicas go by one rotation."""
    lock_name(db, "round-robin")
    if not (candidates := _with_room(db)):
        return False
    session, handoff = sessions.locked(db, session_id), handoffs.of(db, session_id)
    if session is None or handoff is None or handoff.assigned_at:
        return True
    turns = {turn.member_id: turn for turn in db.exec(select(RoundRobinTurn))}
    chosen = min(candidates, key=lambda one: turns[one].number if one in turns else 0)
    turn = turns.get(chosen) or RoundRobinTurn(member_id=chosen)
    turn.number = max((one.number for one in turns.values()), default=0) + 1
    db.add(turn)
    triage.give(db, session, handoff, db.get_one(Account, chosen).member, _BY)
    return True
