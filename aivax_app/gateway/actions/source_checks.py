"""Says what will not work in the tools of a gateway that was just saved. It never refuses the save."""

import asyncio
import re
from collections.abc import Awaitable, Iterator
from urllib.parse import unquote

from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import Wire
from aivax_app.gateway.actions import tryouts
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.tools import functions

CHECK_SECONDS = 5


class Problem(Wire):
    field: str
    message: str


async def problems(new: GatewayParameters, old: GatewayParameters | None = None) -> list[Problem]:
    """Reads only the sources that `old` does not have, so that other edits wait for no server."""
    old = old or GatewayParameters()
    checks = [
        *(
            _checked(f"protocolFunctionSources.{index}", functions.listed_at(url))
            for index, url in enumerate(new.protocol_function_sources)
            if url not in old.protocol_function_sources
        ),
        *(
            _checked(f"mcpSources.{index}.url", tryouts.mcp_tools(source))
            for index, source in enumerate(new.mcp_sources)
            if (source.url, source.headers) not in [(one.url, one.headers) for one in old.mcp_sources]
        ),
    ]
    return [*_without_a_request(new, old), *filter(None, await asyncio.gather(*checks))]


def _without_a_request(new: GatewayParameters, old: GatewayParameters) -> Iterator[Problem]:
    for index, function in enumerate(new.protocol_functions):
        found = re.search(r"\{[\w.-]+\}", unquote(function.callback_url))
        if found and function not in old.protocol_functions:
            yield _problem(
                f"protocolFunctions.{index}.callbackUrl",
                f"A function is always a POST to its address as written, so {found[0]} is not filled in. "
                "To call a REST API, add an action instead.",
            )
    for index, action in enumerate(new.actions):
        header = (action.auth_name or "").lower() if action.auth == "Header" else "authorization"
        has_one = action.auth_secret or header in map(str.lower, action.headers)
        if action.auth != "None" and not has_one and action not in old.actions:
            message = f"The action {action.name} has no secret yet, so it is sent without credentials."
            yield _problem(f"actions.{index}.authSecret", message)


async def _checked(field: str, reading: Awaitable[object]) -> Problem | None:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await reading
    except functions.Unreadable as failure:
        return _problem(field, f"{failure.cause} Every chat fails until it can be read or is removed.")
    except InvalidInput as failure:
        return _problem(field, f"{failure.message} Until it can be, chats go on without its tools.")
    except TimeoutError:
        return _problem(field, f"This source did not answer within {CHECK_SECONDS} s, so it was not checked.")
    return None


def _problem(field: str, message: str) -> Problem:
    return Problem(field=f"parameters.{field}", message=message)
