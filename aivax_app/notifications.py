"""Tells the installation's webhook, if it has one, about things that need a person."""

import asyncio
import logging
from typing import Annotated, Any

import pydantic_core

from aivax_app import background, outbound
from aivax_app.accounts import audit, hook_key
from aivax_app.store import values
from aivax_app.store.columns import new_id, now
from aivax_app.store.secrets import seal, unseal
from aivax_app.wire import BlankIsNone, Url, Wire

logger = logging.getLogger(__name__)

_STORED_AS = "notification_webhook"
_PAUSES_SECONDS = (1, 5, 15)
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


def notify(event: str, data: dict[str, Any], text: str = "") -> None:
    """Returns at once. Call it on the event loop: from a transaction, through `after_commit`.

    `text` is a sentence for people, which is what a team chat's webhook shows.
    """
    background.spawn(_deliver(event, _body(event, data, text)))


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


async def _deliver(event: str, body: dict[str, Any]) -> None:
    for pause in (*_PAUSES_SECONDS, None):
        if not (url := await address()):
            return
        try:
            await _post(url, body)
            return
        except outbound.FetchFailed as failure:
            if pause is None:
                logger.warning("The webhook did not accept %s. %s", event, failure)
            else:
                await asyncio.sleep(pause)


async def _post(url: str, body: dict[str, Any]) -> None:
    response = await outbound.fetch(
        url,
        reach=outbound.Reach.PRIVATE,
        seconds=_SECONDS,
        max_bytes=_MAX_BYTES,
        method="POST",
        headers=await hook_key.signed_headers(),
        json=body,
    )
    response.expect_ok()
