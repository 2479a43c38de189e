"""One module per concept: its State, its fields and its pages. The navigation follows this order."""

from aivax_app.ui.console.pages import (
    clients,
    conversations,
    embeddings,
    gateways,
    home,
    keys,
    skills,
    transcript,
)

PAGES = [
    *home.PAGES,
    *conversations.PAGES,
    *transcript.PAGES,
    *clients.PAGES,
    *gateways.PAGES,
    *skills.PAGES,
    *embeddings.PAGES,
    *keys.PAGES,
]
