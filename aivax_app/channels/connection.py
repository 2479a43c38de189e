"""The steps of setting up an integration that call its provider: check, register and disconnect."""

import asyncio
from contextlib import suppress
from typing import Any

from aivax_app.channels import checks, health, integrations
from aivax_app.channels.adapter import IntegrationSettings
from aivax_app.channels.adapters import Provider
from aivax_app.channels.adapters.telegram import Telegram
from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.tables import Integration
from aivax_app.core.errors import Conflict
from aivax_app.jobs import hold
from aivax_app.store.columns import now

_COURTESY_SECONDS = 5


async def save(
    client_id: str, provider: Provider, changes: IntegrationSettings, public_url: str, **options: Any
) -> Integration:
    """`integrations.save`, which also removes the old webhook if the bot or number has changed."""
    old = (await integrations.of_client(client_id)).get(provider.name)
    saved = await integrations.save(client_id, provider, changes, **options)
    if old and integrations.adapter_of(old).account_id != integrations.adapter_of(saved).account_id:
        await _withdraw_webhook(old, public_url)
    return saved


async def check(integration: Integration) -> dict[str, str]:
    """Raises only if the credentials do not work. Other trouble is recorded for the health panel."""
    finding = await checks.check(integration, by_hand=True)
    if finding.account is None:
        assert finding.trouble
        raise finding.trouble
    return finding.account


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
    await integrations.learn(integration, registered_at=now(), check_due_at=now())


async def rotate_hook_key(client_id: str, provider: Provider, public_url: str) -> Integration:
    """A webhook that we registered moves to the new key. If that fails, the health panel says so."""
    if await hold.since() and (await integrations.get(client_id, provider)).has_webhook:
        raise Conflict("Release outgoing work first. On a copy, this would take the real server's webhook.")
    integration, was_registered = await integrations.rotate_hook_key(client_id, provider)
    if was_registered:
        with suppress(ChannelFailed):
            await register(integration, public_url)
    return await integrations.get(client_id, provider)


async def disconnect(client_id: str, provider: Provider, public_url: str) -> None:
    await _withdraw_webhook(await integrations.delete(client_id, provider), public_url)


async def _withdraw_webhook(integration: Integration, public_url: str) -> None:
    """Best effort, as the provider may be down. Leaves a webhook that another chat client has taken over."""
    # A server on hold may be a restored copy, and the webhook then belongs to the original.
    if not integration.has_webhook or await hold.since():
        return
    adapter = integrations.adapter_of(integration)
    with suppress(ChannelFailed, TimeoutError):
        async with asyncio.timeout(_COURTESY_SECONDS):
            webhooks = await checks.known_webhooks(adapter)
            if not webhooks or any(f"/{integration.client_id}/" in url for url in webhooks):
                await adapter.unregister(integrations.webhook_url(integration, public_url))
