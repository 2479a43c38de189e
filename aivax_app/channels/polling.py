"""Fetches Telegram's updates, for a server with no public address. One process at a time polls each bot."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from sqlalchemy import update
from sqlalchemy.exc import OperationalError
from sqlmodel import col, select

from aivax_app.channels import health, integrations, queues, receiving
from aivax_app.channels.adapters.telegram import Telegram
from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.tables import Integration
from aivax_app.errors import AivaxError
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

logger = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 2
_LONGEST_WAIT_SECONDS = 60
# A proxy that answers at once, without waiting for updates, must not be asked in a tight loop.
_SHORTEST_ROUND_SECONDS = 0.25


async def keep_polling() -> None:
    async with asyncio.TaskGroup() as pollers:
        while True:
            with suppress(OperationalError):
                for integration_id in await _unattended():
                    if integration := await _claim(integration_id):
                        pollers.create_task(_attend(integration))
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)


async def _attend(integration: Integration) -> None:
    try:
        await queues.while_leased(_poll(integration), partial(_renew, integration))
    except Exception:
        logger.exception("Polling for chat client %s failed and will start again", integration.client_id)
    finally:
        with suppress(OperationalError):
            await _release(integration)


async def _poll(integration: Integration) -> None:
    """An update is acknowledged only once it is stored. Those that come again after a restart are known."""
    adapter = integrations.adapter_of(integration)
    assert isinstance(adapter, Telegram)
    latest, failures, is_ours = None, 0, False
    while True:
        try:
            async with health.watched(integration):
                if not is_ours:
                    await adapter.unregister("")
                    await integrations.learn(integration, registered_at=now())
                    is_ours = True
                updates, _ = await asyncio.gather(
                    adapter.updates(latest), asyncio.sleep(_SHORTEST_ROUND_SECONDS)
                )
            # After an idle week the numbers start anew, perhaps lower.
            latest, failures = None, 0
            for one in updates:
                await receiving.accept(integration, {}, one)
                latest = one["update_id"].integer
        except (AivaxError, OperationalError) as error:
            told = error.retry_after if isinstance(error, ChannelFailed) else None
            await asyncio.sleep(told or min(2**failures, _LONGEST_WAIT_SECONDS))
            failures, is_ours = failures + 1, False


@reads
def _unattended(db: Db) -> list[str]:
    return list(
        db.exec(select(Integration.id).where(Integration.polls, Integration.poll_lease_until <= now()))
    )


@writes
def _claim(db: Db, integration_id: str) -> Integration | None:
    integration = db.get(Integration, integration_id, with_for_update={"key_share": True})
    if integration is None or not integration.polls or integration.poll_lease_until > now():
        return None
    integration.poll_lease, integration.poll_lease_until = new_id(), now() + queues.LEASE
    return integration


@writes
def _renew(db: Db, integration: Integration) -> bool:
    """Saving other credentials clears the lease, which ends the poller that has the old ones."""
    ours = update(Integration).filter_by(id=integration.id, poll_lease=integration.poll_lease)
    return db.exec(ours.values(poll_lease_until=now() + queues.LEASE)).rowcount > 0


@writes
def _release(db: Db, integration: Integration) -> None:
    free = col(Integration.poll_lease).in_([integration.poll_lease, ""])
    db.exec(update(Integration).filter_by(id=integration.id).where(free).values(poll_lease_until=now()))
