"""Tells the installation's webhook, if it has one, about things that need a person."""

from datetime import timedelta
from typing import Annotated, Any

import pydantic_core

from aivax_app.accounts import audit, hook_key
from aivax_app.core import background, outbound
from aivax_app.core.wire import BlankIsNone, Url, Wire
from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.kinds import Kind
from aivax_app.jobs.queues import Failed
from aivax_app.store import values
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, writes
from aivax_app.store.secrets import seal, unseal

_STORED_AS = "notification_webhook"
_SECONDS = 10
_MAX_BYTES = 1_000_000


class Webhook(Wire):
    url: Annotated[Url | None, BlankIsNone] = None


async def address() -> str | None:
    sealed = await values.get(_STORED_AS)
    return unseal(sealed) if sealed else None


async def set_address(url: str | None) -> None:
    # Sealed, because chat services put a token in their webhooks' addresses.
    await values.put(_STORED_AS, seal(url) if url else "")
    await audit.record(None, "webhook.updated", "Notifications", "url")


@writes
def add(
    db: Db,
    event: str,
    data: dict[str, Any],
    text: str = "",
    *,
    subject_id: str | None = None,
    person_id: str | None = None,
) -> None:
    """Call it `within` the transaction that causes the event.

    `text` is a sentence for people, which is what a team chat's webhook shows. The events of one
    `subject_id` arrive in order. `person_id` is whom `data` tells of.
    """
    if values.get.within(db, _STORED_AS):
        WEBHOOKS.add(db, _body(event, data, text), key=subject_id, person_id=person_id)


def notify(event: str, data: dict[str, Any], text: str = "") -> None:
    """`add`, for an event that no transaction causes. Call it on the event loop; it returns at once."""
    background.spawn(add(event, data, text))


async def send_test(url: str) -> None:
    """One attempt. Raises `outbound.FetchFailed`."""
    await _post(url, _body("test", {}, "This is a test from Aivax."))


def _body(event: str, data: dict[str, Any], text: str) -> dict[str, Any]:
    return {
        "id": new_id(),
        "moment": now().isoformat(timespec="seconds"),
        "text": text or event,
        "event": {"name": event, "data": pydantic_core.to_jsonable_python(data)},
    }


async def _deliver(body: dict[str, Any]) -> None:
    # Read on each attempt, so that queued events go to a corrected address.
    if url := await address():
        try:
            await _post(url, body)
        except outbound.FetchFailed as failure:
            raise Failed(str(failure)) from None


WEBHOOKS = Kind("webhook", _deliver, backoff=Backoff(longest=1800), patience=timedelta(days=1))


async def _post(url: str, body: dict[str, Any]) -> None:
    response = await outbound.fetch(
        url,
        reach=outbound.Reach.PRIVATE,
        seconds=_SECONDS,
        max_bytes=_MAX_BYTES,
        method="POST",
        headers=await hook_key.signed_headers(body, message_id=body["id"]),
        json=body,
    )
    response.expect_ok()
