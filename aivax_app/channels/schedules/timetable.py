"""Puts each schedule in its chat's queue when it is due, behind whatever the user has written."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import update
from sqlmodel import col, select

from aivax_app.channels import chats, queues
from aivax_app.channels.schedules import schedules, times
from aivax_app.channels.schedules.tables import Outcome, RecurringTask, ScheduledMessage
from aivax_app.channels.tables import Inbound
from aivax_app.jobs import hold
from aivax_app.jobs.idleness import unless_empty
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

_KEY = "scheduled_message_id"
_AT_ONCE = 50
_FROM_THE_BACKUP = "It was due before a backup was restored, and may have been sent already."


def message_id(row: Inbound) -> str | None:
    """Set if the row stands for a scheduled message, and not for one from the user."""
    return row.content.get(_KEY)


@unless_empty(ScheduledMessage, RecurringTask)
async def queue_due() -> None:
    while await _is_any_due() and await _queue_some():
        pass


def _due_tasks(time: datetime) -> Any:
    return select(RecurringTask).where(col(RecurringTask.next_activation) <= time)


def _due_messages() -> Any:
    due_at = col(ScheduledMessage.due_at)
    return select(ScheduledMessage).where(due_at <= now()).order_by(due_at)


@reads
def _is_any_due(db: Db) -> bool:
    is_due = any(db.scalar(query.limit(1)) for query in (_due_messages(), _due_tasks(now())))
    return is_due and not hold.since.within(db)


@writes
def _queue_some(db: Db) -> int:
    tasks = db.exec(_due_tasks(now()).limit(_AT_ONCE).with_for_update(skip_locked=True)).all()
    for task in tasks:
        _activate(db, task)
    messages = db.exec(_due_messages().limit(_AT_ONCE).with_for_update(skip_locked=True)).all()
    for message in messages:
        message.due_at, message.first_tried_at = None, message.first_tried_at or now()
        # A batch of its own keeps it out of the user's bursts.
        db.add(Inbound(chat_id=message.chat_id, content={_KEY: message.id}, batch=new_id()))
    queues.wake(db, Inbound)
    return len(tasks) + len(messages)


def _activate(db: Db, task: RecurringTask) -> None:
    """However many times were missed, it makes one message, for the latest."""
    chat, zone, due = chats.by_id(db, task.chat_id), ZoneInfo(task.time_zone), task.next_activation
    assert chat
    assert due
    time = max(due, times.last_before(task.cron_expression, zone, now()) or due)
    # Half the least gap: a late message is not followed at once by the next, and a punctual one loses none.
    rest = timedelta(minutes=chat.client.limits.min_recurrence_minutes) / 2
    task.next_activation = times.next_after(task.cron_expression, zone, now() + rest)
    if db.scalar(select(ScheduledMessage.id).filter_by(task_id=task.id).where(schedules.IS_PENDING)):
        return
    task.execution_count, task.last_activation = task.execution_count + 1, now()
    if task.execution_count == task.max_executions:
        task.next_activation = None
    note = task.model_dump(include={"chat_id", "reason", "context"})
    db.add(ScheduledMessage(**note, task_id=task.id, scheduled_time=time, due_at=now()))


def skip_restored(db: Db, restored_at: datetime) -> None:
    """Skips what the server that made the backup may have gone on to send."""
    earlier = update(ScheduledMessage).where(col(ScheduledMessage.scheduled_time) <= restored_at)
    db.exec(earlier.where(schedules.IS_PENDING).values(schedules.settled(Outcome.SKIPPED, _FROM_THE_BACKUP)))
    for task in db.exec(_due_tasks(restored_at).with_for_update()).all():
        task.next_activation = times.next_after(task.cron_expression, ZoneInfo(task.time_zone), restored_at)
