"""Tools and instructions from MCP servers."""

from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.tool import Contribution


async def contribute(inference: Inference) -> Contribution:
    return Contribution()
