"""Turns pasted text into rows for the form of actions."""

import asyncio
import json
import re
from typing import Any, Literal

from pydantic import BaseModel

from aivax_app.core.wire import parse
from aivax_app.gateway.actions import curl_import, openapi_import
from aivax_app.gateway.actions.proposals import Proposals
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gateway.tools.action_fields import ACTIONS


class _Pasted(BaseModel):
    kind: Literal["curl", "openApi"]
    text: str
    base: str = ""


async def read(request: dict[str, Any]) -> dict[str, Any]:
    pasted = parse(_Pasted, request)
    if pasted.kind == "curl":
        found = await asyncio.to_thread(curl_import.proposed, pasted.text)
    else:
        is_address = re.fullmatch(r"[^\s{]+", pasted.text.strip())
        source = {"url" if is_address else "document": pasted.text, "baseUrl": pasted.base}
        found = await openapi_import.proposed(parse(openapi_import.Source, source))
    return {
        "actions": await asyncio.to_thread(_rows, found),
        "notes": [t(note) for note in found.notes],
        "skipped": [f"{one.operation}: {t(one.reason)}" for one in found.skipped],
    }


def _rows(found: Proposals) -> list[dict[str, Any]]:
    # Not masked: these secrets were just pasted, and no stored one could replace a mask.
    return ACTIONS.show([json.loads(action.to_storage()) for action in found.items])
