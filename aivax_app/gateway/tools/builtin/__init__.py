"""The tools that come with the server."""

from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.builtin import calendar, date_time, memory, open_url, web_search
from aivax_app.gateway.tools.tool import Contribution

_TOOLS = {
    "DateTime": date_time.tools,
    "OpenUrl": open_url.tools,
    "WebSearch": web_search.tools,
    "Remember": memory.tools,
    "Calendar": calendar.tools,
}


async def contribute(inference: Inference) -> Contribution:
    enabled = inference.parameters.sentinel_options.enabled_functions
    return Contribution(tools=[tool for flag in enabled for tool in _TOOLS[flag](inference)])
