"""One module per concept: its State, its fields and its pages. The navigation follows this order."""

from aivax_app.ui.console.pages.accounts import account, audit, keys, team
from aivax_app.ui.console.pages.chat import client_sessions, clients, messengers
from aivax_app.ui.console.pages.collections import (
    embeddings,
    knowledge,
    knowledge_documents,
    knowledge_search,
    knowledge_sources,
)
from aivax_app.ui.console.pages.desk import inbox
from aivax_app.ui.console.pages.gateway import gateways, playground, settings_history, skills
from aivax_app.ui.console.pages.monitoring import jobs, notifications
from aivax_app.ui.console.pages.overview import home
from aivax_app.ui.console.pages.personal_data import people, people_profile, privacy
from aivax_app.ui.console.pages.transcripts import conversations, transcript, transcript_answer

PAGES = [
    *home.PAGES,
    *inbox.PAGES,
    *conversations.PAGES,
    *transcript.PAGES,
    *transcript_answer.PAGES,
    *clients.PAGES,
    *client_sessions.PAGES,
    *messengers.PAGES,
    *gateways.PAGES,
    *settings_history.PAGES,
    *playground.PAGES,
    *skills.PAGES,
    *knowledge.PAGES,
    *knowledge_documents.PAGES,
    *knowledge_sources.PAGES,
    *knowledge_search.PAGES,
    *embeddings.PAGES,
    *notifications.PAGES,
    *jobs.PAGES,
    *people.PAGES,
    *people_profile.PAGES,
    *privacy.PAGES,
    *keys.PAGES,
    *team.PAGES,
    *audit.PAGES,
    *account.PAGES,
]
