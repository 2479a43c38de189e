"""One module per concept: its State, its fields and its pages."""

from aivax_app.ui.console.pages.accounts import account, audit, keys, second_factor, team
from aivax_app.ui.console.pages.chat import client_schedules, client_sessions, clients, messengers
from aivax_app.ui.console.pages.collections import (
    embeddings,
    knowledge,
    knowledge_documents,
    knowledge_labels,
    knowledge_search,
    knowledge_sources,
    reranker,
)
from aivax_app.ui.console.pages.desk import inbox, satisfaction, saved_replies
from aivax_app.ui.console.pages.gaps import gap_list, gap_page
from aivax_app.ui.console.pages.gateway import gateways, playground, publishing, settings_history, skills
from aivax_app.ui.console.pages.monitoring import budget, jobs, mail_settings, notifications, webhooks
from aivax_app.ui.console.pages.overview import home
from aivax_app.ui.console.pages.personal_data import leads, people, people_profile, privacy
from aivax_app.ui.console.pages.suites import (
    case_drafts,
    case_editor,
    case_spreadsheet,
    run_comparison,
    run_results,
    suite_cases,
    suite_list,
)
from aivax_app.ui.console.pages.topics import topic_list, topic_naming, topic_page
from aivax_app.ui.console.pages.transcripts import (
    conversations,
    outcome_settings,
    transcript,
    transcript_answer,
)

_REPORTS = (satisfaction,)
_TOPICS = (topic_list, topic_page, topic_naming)
_GAPS = (gap_list, gap_page)
_CONVERSATIONS = (home, inbox, saved_replies, conversations, transcript, transcript_answer, outcome_settings)
_CLIENTS = (clients, client_sessions, client_schedules, messengers)
_GATEWAYS = (gateways, publishing, settings_history, playground, skills)
_SUITES = (suite_list, suite_cases, case_editor, case_spreadsheet, case_drafts, run_results, run_comparison)
_KNOWLEDGE = (
    knowledge,
    knowledge_documents,
    knowledge_sources,
    knowledge_labels,
    knowledge_search,
    embeddings,
    reranker,
)
_SETTINGS = (
    notifications,
    webhooks,
    mail_settings,
    budget,
    jobs,
    people,
    people_profile,
    leads,
    privacy,
    keys,
    team,
    audit,
    account,
    second_factor,
)

_MODULES = (
    _CONVERSATIONS + _TOPICS + _GAPS + _REPORTS + _CLIENTS + _GATEWAYS + _SUITES + _KNOWLEDGE + _SETTINGS
)
PAGES = [page for module in _MODULES for page in module.PAGES]
