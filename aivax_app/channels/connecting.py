"""The steps of setting up that involve the provider."""

import asyncio
from contextlib import suppress

from aivax_app.channels import health, integrations
from aivax_app.channels.adapters import Provider
from aivax_app.channels.adapters.telegram import Telegram
from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.tables import Integration
from aivax_app.errors import Conflict
from aivax_app.store.columns import now

_COURTESY_SECONDS = 5


async def check(integration: Integration) -> dict[str, str]:
    async with health.watched(integration):
        account = await integrations.adapter_of(integration).check()
    await integrations.learn(
        integration, account=account, last_error="", last_error_advice="", last_error_at=None
    )
    return account


async def register(integration: Integration, public_url: str, *, drop_pending: bool = False) -> None:
    """`drop_pending` makes Telegram forget the messages that it has not delivered yet."""
    if integration.polls:
        raise Conflict("This integration polls, so it needs no webhook.")
    adapter, url = integrations.adapter_of(integration), integrations.webhook_url(integration, public_url)
    async with health.watched(integration):
        if isinstance(adapter, Telegram):
            await adapter.register(url, drop_pending=drop_pending)
        else:
            await adapter.register(url)
    await integrations.learn(integration, registered_at=now())


async def rotate_hook_key(client_id: str, provider: Provider, public_url: str) -> Integration:
    """A webhook that we registered moves to the new key. If that fails, the health panel says so."""
    integration, was_registered = await integrations.rotate_hook_key(client_id, provider)
    if was_registered and not integration.polls:
        with suppress(ChannelFailed):
            await register(integration, public_url)
    return await integrations.get(client_id, provider)


async def disconnect(client_id: str, provider: Provider, public_url: str) -> None:
    integration = await integrations.delete(client_id, provider)
    if integration.registered_at and not integration.polls:
        # If the provider is down, its later deliveries are refused here.
        with suppress(ChannelFailed, TimeoutError):
            async with asyncio.timeout(_COURTESY_SECONDS):
                url = integrations.webhook_url(integration, public_url)
                await integrations.adapter_of(integration).unregister(url)
