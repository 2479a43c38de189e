"""What an integration's health panel shows."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import func, update
from sqlmodel import select

from aivax_app.channels.failures import Advice, ChannelFailed
from aivax_app.channels.tables import Inbound, Integration, MessengerChat, Outbound
from aivax_app.core.wire import Wire
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

# These failures may affect one reply or the whole integration, so they trigger a check at once.
_SUSPECT = (Advice.CREDENTIALS, Advice.OTHER_READER, Advice.NONE)


class Health(Wire):
    account: str | None
    registered_at: datetime | None
    last_message_in_at: datetime | None
    last_reply_out_at: datetime | None
    last_error: str | None
    last_error_advice: str | None
    last_error_at: datetime | None
    trouble: str | None
    trouble_advice: str | None
    messages_waiting: int
    replies_waiting: int

    @property
    def is_failing(self) -> bool:
        """Whether the last check found trouble, or nothing has gone right since the last error."""
        if self.trouble:
            return True
        successes = filter(None, (self.last_reply_out_at, self.registered_at))
        return self.last_error_at is not None and all(moment < self.last_error_at for moment in successes)


@reads
def of(db: Db, integration: Integration) -> Health:
    def waiting(queue: Any) -> int:
        counted = select(func.count()).select_from(queue).join(MessengerChat)
        ours = MessengerChat.integration_id == integration.id
        return db.exec(counted.where(ours, queue.set_aside_at.is_(None))).one()

    return Health(
        account=integration.account.get("label"),
        registered_at=integration.registered_at,
        last_message_in_at=integration.last_in_at,
        last_reply_out_at=integration.last_out_at,
        last_error=integration.last_error or None,
        last_error_advice=integration.last_error_advice or None,
        last_error_at=integration.last_error_at,
        trouble=integration.trouble or None,
        trouble_advice=integration.trouble_advice or None,
        messages_waiting=waiting(Inbound),
        replies_waiting=waiting(Outbound),
    )


def note(db: Db, integration_id: str, **facts: Any) -> None:
    """Updates the integration. Call it first in a transaction: the lock order is integration, then chats."""
    db.exec(update(Integration).filter_by(id=integration_id).values(facts))


@writes
def record_failure(db: Db, integration_id: str, failure: ChannelFailed) -> None:
    note(
        db, integration_id, last_error=failure.message, last_error_advice=failure.advice, last_error_at=now()
    )
    if failure.advice in _SUSPECT:
        db.exec(update(Integration).filter_by(id=integration_id, trouble="").values(check_due_at=now()))


@asynccontextmanager
async def watched(integration: Integration) -> AsyncIterator[None]:
    try:
        yield
    except ChannelFailed as failure:
        await record_failure(integration.id, failure)
        raise
