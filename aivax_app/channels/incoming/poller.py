"""Fetches Telegram's updates, for a server with no public address. One process at a time polls each bot."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy import update
from sqlalchemy.exc import OperationalError
from sqlmodel import col

from aivax_app.channels import health, integrations
from aivax_app.channels.adapters.telegram import Telegram
from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.incoming import receiver
from aivax_app.channels.loose_json import Loose
from aivax_app.channels.tables import Integration
from aivax_app.core.errors import AivaxError
from aivax_app.jobs import hold
from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.idleness import is_empty
from aivax_app.jobs.leases import Leases
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

logger = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 2
_BACKOFF = Backoff(longest=60)
_TRIES_FOR_AN_UPDATE = 3
# Saving other credentials clears the lease, which ends the poller that has the old ones.
_LEASES = Leases(Integration, holder="poll_lease", until="poll_lease_until")
# A proxy that answers at once, without waiting for updates, must not be asked in a tight loop.
_SHORTEST_ROUND_SECONDS = 0.25


async def keep_polling() -> None:
    async with asyncio.TaskGroup() as pollers:
        while True:
            with suppress(OperationalError):
                for integration_id in [] if await is_empty(Integration) else await _unattended():
                    if integration := await _claim(integration_id):
                        pollers.create_task(_attend(integration))
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)


async def _attend(integration: Integration) -> None:
    try:
        await _LEASES.of(integration).during(_poll(integration))
    except Exception:
        logger.exception("Polling for chat client %s failed and will start again", integration.client_id)
    finally:
        with suppress(OperationalError):
            await _release(integration)


async def _poll(integration: Integration) -> None:
    """An update is acknowledged only once it is stored. Repeats after a restart are deduplicated."""
    adapter = integrations.adapter_of(integration)
    assert isinstance(adapter, Telegram)
    latest, failures, is_ours = None, 0, False
    while True:
        try:
            if await hold.since():
                return
            async with health.watched(integration):
                if not is_ours:
                    await adapter.unregister("")
                    # After a failure, only a round that succeeds shows that polling works.
                    if not failures and not integration.last_error_at:
                        await integrations.learn(integration, registered_at=now())
                    is_ours = True
                updates, _ = await asyncio.gather(
                    adapter.updates(latest), asyncio.sleep(_SHORTEST_ROUND_SECONDS)
                )
            if failures or integration.last_error_at:
                await integrations.learn(integration, registered_at=now())
                integration.last_error_at = None
            # After an idle week Telegram restarts its update ids, perhaps lower, so the offset is not kept.
            latest, failures = None, 0
            for one in updates:
                await _accept(integration, one)
                latest = one["update_id"].integer
        except (AivaxError, OperationalError) as error:
            told = error.retry_after if isinstance(error, ChannelFailed) else None
            await asyncio.sleep(_BACKOFF.seconds(failures + 1, told))
            failures, is_ours = failures + 1, False


async def _accept(integration: Integration, update: Loose) -> None:
    """Skips an update that keeps failing to be stored, since it would block every chat of the bot."""
    for tries in range(1, _TRIES_FOR_AN_UPDATE + 1):
        try:
            return await receiver.accept(integration, {}, update)
        except (AivaxError, OperationalError):
            raise
        except Exception:
            logger.exception("An update for chat client %s could not be stored", integration.client_id)
        await asyncio.sleep(_BACKOFF.seconds(tries))
    lost = ChannelFailed("An update could not be stored, and was skipped. The server's log has the cause.")
    return await health.record_failure(integration.id, lost)


@reads
def _unattended(db: Db) -> list[str]:
    free = _LEASES.free(db, col(Integration.polls), Integration.provider == Telegram.name)
    return [] if free and hold.since.within(db) else free


@writes
def _claim(db: Db, integration_id: str) -> Integration | None:
    lease = _LEASES.claim(db, Integration.id == integration_id, col(Integration.polls))
    return lease.row(db) if lease else None


@writes
def _release(db: Db, integration: Integration) -> None:
    free = col(Integration.poll_lease).in_([integration.poll_lease, ""])
    db.exec(update(Integration).filter_by(id=integration.id).where(free).values(poll_lease_until=now()))
