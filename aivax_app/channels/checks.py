"""Asks each provider, once a minute, whether the integration really works.

An unlinked phone or a webhook that was taken away causes no error: messages just stop coming.
"""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import update
from sqlmodel import col, select

from aivax_app.channels import integrations
from aivax_app.channels.adapter import Adapter
from aivax_app.channels.adapters import PROVIDERS
from aivax_app.channels.failures import Advice, ChannelFailed
from aivax_app.channels.tables import CHECK_INTERVAL, Integration
from aivax_app.chat.tables import ChatClient
from aivax_app.jobs.idleness import unless_empty
from aivax_app.monitoring import alerts
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

_AT_ONCE = 50
# Longer than a poller's longest backoff, because two pollers of one bot each succeed now and then.
_CONFLICT_LASTS = timedelta(seconds=90)


@dataclass(frozen=True)
class Finding:
    account: dict[str, str] | None = None
    """None if the credentials did not work."""
    trouble: ChannelFailed | None = None
    has_our_webhook: bool = False


@unless_empty(Integration, alerts.Alert)
async def check_due() -> None:
    is_any_due, deleted = await _pending()
    for integration_id in deleted:
        await alerts.clear(integration_id)
    if is_any_due:
        await asyncio.gather(*map(check, await _claim()))


async def check(integration: Integration, *, by_hand: bool = False) -> Finding:
    """With `by_hand`, the result also replaces the integration's last error, whatever caused that."""
    finding = await _examine(integration)
    await _record(integration, finding, by_hand)
    return finding


@writes
def hurry(db: Db, client_id: str) -> None:
    db.exec(update(Integration).filter_by(client_id=client_id).values(check_due_at=now()))


async def _examine(integration: Integration) -> Finding:
    adapter = integrations.adapter_of(integration)
    try:
        account = await adapter.check()
    except ChannelFailed as failure:
        return Finding(trouble=failure)
    if not adapter.hook_path:
        # Nothing needs registering, so working credentials mean that it is connected.
        return Finding(account, has_our_webhook=True)
    if integration.polls:
        return Finding(account, _polling_conflict(integration))
    if (webhooks := await known_webhooks(adapter)) is None:
        # The provider did not say, so keep the last check's verdict on the webhook.
        was_lost = integration.trouble_advice == Advice.WEBHOOK_LOST
        return Finding(account, _webhook_lost() if was_lost else None)
    if any(f"/{integration.hook_key}/" in url for url in webhooks):
        return Finding(account, has_our_webhook=True)
    return Finding(account, _webhook_lost() if integration.registered_at else None)


async def known_webhooks(adapter: Adapter) -> list[str] | None:
    """None if the provider does not say, as a proxy or an older server may not."""
    try:
        return await adapter.webhooks()
    except ChannelFailed:
        return None


def _webhook_lost() -> ChannelFailed:
    return ChannelFailed("The provider no longer delivers to this webhook.", Advice.WEBHOOK_LOST)


def _polling_conflict(integration: Integration) -> ChannelFailed | None:
    is_recent = integration.last_error_at and integration.last_error_at > now() - _CONFLICT_LASTS
    if is_recent and integration.last_error_advice == Advice.OTHER_READER:
        return ChannelFailed(integration.last_error, Advice.OTHER_READER)
    return None


@reads
def _pending(db: Db) -> tuple[bool, list[str]]:
    """Whether a check is due, and the deleted integrations that still have an alert."""
    due = select(Integration.id).where(Integration.check_due_at <= now()).limit(1)
    alerted = select(alerts.Alert.subject_id).where(alerts.Alert.kind == alerts.Kind.MESSENGER)
    deleted = alerted.where(col(alerts.Alert.subject_id).not_in(select(Integration.id)))
    return db.scalar(due) is not None, list(db.exec(deleted))


@writes
def _claim(db: Db) -> list[Integration]:
    """Claims the due checks, so that one replica runs each. After a crash they are due again in a minute."""
    due = select(Integration).where(Integration.check_due_at <= now()).order_by(col(Integration.check_due_at))
    claimed = list(db.exec(due.limit(_AT_ONCE).with_for_update(key_share=True, skip_locked=True)))
    for integration in claimed:
        integration.check_due_at = now() + CHECK_INTERVAL
    return claimed


@writes
def _record(db: Db, asked: Integration, finding: Finding, by_hand: bool) -> None:
    row = db.get(Integration, asked.id, with_for_update={"key_share": True})
    if row is None or row.updated_at != asked.updated_at:
        return
    row.account = finding.account or row.account
    trouble = finding.trouble
    if trouble and trouble.advice == Advice.WEBHOOK_LOST and row.registered_at != asked.registered_at:
        trouble = None
    if finding.has_our_webhook and row.registered_at is None:
        row.registered_at = now()
    earlier = row.trouble
    row.trouble, row.trouble_advice = (trouble.message, trouble.advice) if trouble else ("", "")
    if trouble is None:
        if by_hand or row.last_error == earlier:
            row.last_error, row.last_error_advice, row.last_error_at = "", "", None
        if earlier:
            alerts.clear.within(db, row.id)
        return
    # `_polling_conflict` reads the last error, so renewing that error would keep the conflict alive for ever.
    if trouble.advice != Advice.OTHER_READER and (by_hand or row.trouble != earlier):
        row.last_error, row.last_error_advice, row.last_error_at = row.trouble, row.trouble_advice, now()
    has_worked = row.account or row.registered_at or row.last_in_at
    # A temporary failure raises an alert only if two checks in a row see it.
    # The mailbox's reader raises an alert of its own.
    if trouble.advice == Advice.MAILBOX:
        return
    if has_worked and (earlier or trouble.advice not in (Advice.WAIT, Advice.THROTTLED, Advice.ADDRESS)):
        _alert(db, row)


def _alert(db: Db, integration: Integration) -> None:
    client, provider = db.get_one(ChatClient, integration.client_id), PROVIDERS[integration.provider]
    details = {
        "clientId": client.id,
        "name": client.name,
        "messenger": provider.title,
        "channel": provider.channel,
        "cause": integration.trouble,
        "advice": integration.trouble_advice,
    }
    alerts.messenger_failing(db, integration.id, details)
