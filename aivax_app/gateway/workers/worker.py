"""Tells an operator's worker what is happening, and reads its verdict."""

import logging
from dataclasses import dataclass
from typing import Any

from aivax_app.accounts import hook_key
from aivax_app.core import foreign_json, outbound
from aivax_app.core.errors import ProviderFailed, WorkerStopped
from aivax_app.gateway.inference import Caller
from aivax_app.store.columns import now

logger = logging.getLogger(__name__)

_ACTION_TYPE = "application/json+worker-action"
_SECONDS = 30
_MAX_BYTES = 4_000_000


def bad_action(event: str, problem: object) -> ProviderFailed:
    return ProviderFailed(f"The worker's answer to {event} could not be applied. {problem}")


@dataclass(frozen=True)
class Worker:
    url: str
    gateway_id: str

    async def ask(self, event: str, caller: Caller, **data: Any) -> dict[str, Any] | None:
        """The `data` of its action, or None to carry on. Raises `WorkerStopped` for anything but a 2xx."""
        response = await self._post(event, caller, data)
        if response.media_type != _ACTION_TYPE:
            return None
        try:
            action = foreign_json.strict(response.text.encode())
        except ValueError as error:
            raise bad_action(event, f"It {error}.") from None
        if not isinstance(action, dict) or action.get("type") != f"{event}.response":
            if event == "message.received":
                return None
            raise bad_action(event, f"Its type must be {event}.response.")
        if not isinstance(action.get("data"), dict):
            raise bad_action(event, "Its data must be an object.")
        return action["data"]

    async def tell(self, event: str, caller: Caller, **data: Any) -> None:
        try:
            await self._post(event, caller, data)
        except WorkerStopped as failure:
            logger.warning("Gateway %s: %s", self.gateway_id, failure.cause)

    async def _post(self, event: str, caller: Caller, data: dict[str, Any]) -> outbound.Fetched:
        about = {
            "origin": caller.origin,
            "externalUserId": caller.external_user_id,
            "metadata": caller.metadata,
        }
        body = {
            "gatewayId": self.gateway_id,
            "moment": now().isoformat(timespec="seconds"),
            "event": {"name": event, "data": data | about},
        }
        try:
            return (await hook_key.signed_fetch(self.url, _SECONDS, _MAX_BYTES, body)).expect_ok()
        except outbound.FetchFailed as failure:
            raise WorkerStopped(f"The worker did not accept {event}. {failure}") from None
