"""Importing actions, and trying a gateway's tools."""

import asyncio
import json
from typing import Any
from uuid import UUID

from pydantic import Field

from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Envelope
from aivax_app.core.wire import Wire
from aivax_app.gateway import gateways
from aivax_app.gateway.actions import curl_import, openapi_import, tryouts
from aivax_app.gateway.actions.proposals import Proposals
from aivax_app.gateway.parameters import GatewayParameters

router = private_router("/api/v1/ai-gateways/{gateway_id}", "Gateways")


class PastedCommand(Wire):
    command: str


class FromCurl(Wire):
    items: list[dict[str, Any]] = Field(description="One action, with the secrets that the command held.")
    notes: list[str]


class Tryout(tryouts.NamedAttempt):
    parameters: GatewayParameters | None = Field(
        default=None, description="Changes to the gateway for this try alone, as an edit would send them."
    )


@router.post("/actions/from-openapi", description="Returns actions to choose from, and saves nothing.")
async def actions_from_openapi(gateway_id: UUID, source: openapi_import.Source) -> Envelope[Proposals]:
    await gateways.get(str(gateway_id))
    return Envelope(data=await openapi_import.proposed(source))


@router.post("/actions/from-curl", description="Returns an action, and neither saves nor runs it.")
async def action_from_curl(gateway_id: UUID, pasted: PastedCommand) -> Envelope[FromCurl]:
    await gateways.get(str(gateway_id))
    found = await asyncio.to_thread(curl_import.proposed, pasted.command)
    items = [json.loads(action.to_storage()) for action in found.items]
    return Envelope(data=FromCurl(items=items, notes=found.notes))


@router.post("/tools/try", description="Really runs an action, a function or an MCP tool, with no approval.")
async def try_tool(gateway_id: UUID, tryout: Tryout) -> Envelope[tryouts.Tried]:
    stored = (await gateways.get(str(gateway_id))).parameters
    return Envelope(data=await tryouts.try_named(gateways.settled(tryout.parameters, stored), tryout))
