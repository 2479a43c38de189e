"""Every router of the management API, in the order in which they are matched."""

from aivax_app.api.management import (
    accounts,
    actions,
    answers,
    budget,
    case_sources,
    chat_clients,
    collections,
    conversations,
    conversations_export,
    documents,
    embedding_settings,
    event_webhooks,
    gaps,
    gateways,
    imports,
    inbox,
    insights,
    integrations,
    jobs,
    leads,
    mail_settings,
    outcome_settings,
    people,
    query,
    reranker_settings,
    saved_replies,
    schedules,
    skills,
    socket_import,
    suites,
    topics,
)

_GATEWAYS = (gateways, actions, skills, suites, case_sources)
_KNOWLEDGE = (imports, collections, documents, socket_import, query, answers)
_CHAT = (chat_clients, inbox, conversations, conversations_export, insights, topics, gaps, people, leads)
_INSTALLATION = (
    saved_replies,
    mail_settings,
    outcome_settings,
    embedding_settings,
    reranker_settings,
    integrations,
    schedules,
    jobs,
    event_webhooks,
)

ROUTERS = [module.router for module in (accounts, budget, *_GATEWAYS, *_KNOWLEDGE, *_CHAT, *_INSTALLATION)]
