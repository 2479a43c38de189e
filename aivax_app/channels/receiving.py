"""Stores what a provider delivers, once."""

from aivax_app.channels.adapter import Incoming
from aivax_app.channels.tables import Integration


async def accept(integration: Integration, incoming: list[Incoming]) -> None:
    """Once this returns, the messages will be answered, whatever becomes of the server."""
    raise NotImplementedError
