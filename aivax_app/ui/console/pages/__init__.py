"""One module per concept: its State, its fields and its pages. The navigation follows this order."""

from aivax_app.ui.console.pages import (
    client_sessions,
    clients,
    conversations,
    embeddings,
    gateways,
    home,
    keys,
    knowledge,
    knowledge_documents,
    knowledge_search,
    knowledge_sources,
    notifications,
    settings_history,
    skills,
    transcript,
)

PAGES = [
    *home.PAGES,
    *conversations.PAGES,
    *transcript.PAGES,
    *clients.PAGES,
    *client_sessions.PAGES,
    *gateways.PAGES,
    *settings_history.PAGES,
    *skills.PAGES,
    *knowledge.PAGES,
    *knowledge_documents.PAGES,
    *knowledge_sources.PAGES,
    *knowledge_search.PAGES,
    *embeddings.PAGES,
    *notifications.PAGES,
    *keys.PAGES,
]
