"""docs/reference/limits.md gives the figures that the code has."""

import re
from datetime import timedelta
from importlib import import_module

import pytest

from tests.support.servers.server import ROOT

ROWS = dict(
    re.findall(
        r"^\| (.+?) \| (.+?) \|$", (ROOT / "docs/reference/limits.md").read_text("utf-8"), re.MULTILINE
    )
)
# How a row begins, and the constants that it states, by module.
STATED = {
    "JSON": "core.foreign_json MAX_DEPTH MAX_VALUES",
    "Messages in one prompt": "api.protocols.message_input MAX_MESSAGES MAX_TEXT_LENGTH MAX_PARTS",
    "The schema of": "api.protocols.response_schema MAX_SCHEMA_BYTES, gateway.tools.schemas PATTERN_SECONDS",
    "A prompt's wait": "chat.turns.turns WAIT_SECONDS",
    "Tools in a gateway": "core.messages MAX_TOOLS",
    "A stored response": "gateway.stateless.stored_responses LIFETIME MAX_MEGABYTES",
    "Replies whose": "gateway.stateless.hidden_steps MAX_REPLIES",
    "One message on": "server.site MAX_SOCKET_MESSAGE_BYTES",
    "`assistantPrefill`": "gateway.parameters MAX_PREFILL_LENGTH",
    "A tool explanation": "gateway.tools.explanations MAX_LENGTH",
    "Documents over a": "api.management.socket_import IDLE_SECONDS, server.site MAX_SOCKET_MESSAGE_BYTES",
    "`systemInstruction`": "gateway.parameters MAX_INSTRUCTION_LENGTH",
    "A file of skills": "gateway.skills.skills MAX_IMPORT_BYTES MAX_IMPORT_LINES",
    "A configuration file": (
        "configuration.reading MAX_BYTES, configuration.document MAX_RECORDS, "
        "ui.console.pages.gateway.gateway_files MAX_BYTES"
    ),
    "Listing an MCP": "gateway.tools.mcp_client _LISTING_SECONDS _LISTING_BYTES",
    "The answer from": "chat.sessions.session_context LOCATION_SECONDS LOCATION_BYTES",
    "An identity token": (
        "chat.sessions.identity MAX_TOKEN_LENGTH, chat.page_tools.page_offer MAX_CONTEXT_LENGTH"
    ),
    "Page tools": (
        "chat.page_tools.page_offer MAX_TOOLS MAX_DEFINITION_LENGTH, chat.page_tools.page_calls _LONGEST"
    ),
    "Saved replies": "desk.saved_replies MAX_REPLIES MAX_NAME_LENGTH MAX_TEXT_LENGTH",
    "Files in a member's": "chat.sessions.attachments MAX_PER_MESSAGE, desk.reply_files MAX_MEGABYTES",
    "Suggested replies": "desk.reply_suggestions MAX_A_MINUTE",
    "A schedule's note": (
        "channels.schedules.schedules MAX_REASON_LENGTH MAX_CONTEXT_LENGTH KEPT,"
        " channels.schedules.overview MAX_LISTED"
    ),
    "A scheduled message": (
        "channels.schedules.follow_up PATIENCE MOST_LATE, channels.schedules.delivery MAX_TEMPLATE_TEXT"
    ),
    "A question, for": "insights.questions MAX_LENGTH",
    "Topics": (
        "insights.tables MAX_NAME_LENGTH, insights.topic_finding.grouping MAX_TOPICS,"
        " api.management.topics MAX_IDS"
    ),
    "A model's name for": "insights.topic_finding.model_names QUESTIONS_SHOWN SECONDS",
    "A gap's questions": "insights.gaps.gaps LATEST",
    "Gaps in one reply": "insights.gaps.gaps MAX_LISTED MAX_CONVERSATION_IDS",
    "Test cases from one gap": "evals.case_sources.gap_questions MAX_QUESTIONS",
    "A spreadsheet of test cases": "evals.case_sources.spreadsheets MAX_BYTES MAX_CASES",
    "Test cases that a model": "evals.case_sources.drafted_cases MAX_DRAFTS SECONDS_EACH",
    "A model's draft of a gap": "insights.gaps.suggestions MAX_EXCHANGES SECONDS",
    "Buttons and cards": (
        "core.rich_replies MAX_BUTTONS MAX_CARDS MAX_DETAILS MAX_LABEL_LENGTH MAX_TEXT_LENGTH"
    ),
    "A form": (
        "core.rich_replies MAX_FIELDS MAX_OPTIONS,"
        " chat.rich_replies.forms MAX_LINE_LENGTH MAX_LONG_TEXT_LENGTH"
    ),
    "Leads": (
        "chat.clients.lead_parameters MAX_CONSENT_LENGTH, chat.clients.limits _LEADS_PER_HOUR,"
        " chat.leads.leads MAX_LISTED"
    ),
    "An incoming mail": "channels.email.imap MAX_MEGABYTES, channels.email.reader OLDEST_READ",
    "Mail from one sender": "channels.email.arrivals ANSWERED_A_DAY TAKEN_A_DAY",
    "Sessions in a list": "chat.sessions.sessions MAX_LISTED",
    "Guardrails": (
        "gateway.guardrails.settings MAX_TERMS MAX_TERM_LENGTH MAX_PHONE_REGIONS MAX_RULES_LENGTH"
        " MAX_REPLY_LENGTH"
    ),
    "The check of topics": (
        "gateway.guardrails.input_check SECONDS MAX_READ_LENGTH LOCAL_SECONDS MAX_LOCAL_READ_LENGTH"
    ),
    "An action's add": "gateway.actions.request MAX_ADDRESS_LENGTH, gateway.actions.calls MAX_REPLY_BYTES",
    "Getting an action's": "gateway.actions.credentials TOKEN_SECONDS",
    "An OpenAPI document": (
        "gateway.actions.openapi_import MAX_DOCUMENT_BYTES FETCH_SECONDS MAX_OPERATIONS,"
        " gateway.actions.openapi_document MAX_SCHEMA_NODES"
    ),
    "A pasted curl": "gateway.actions.curl_import MAX_COMMAND_LENGTH",
    "Reading a new source": "gateway.actions.source_checks CHECK_SECONDS",
    "A body that **Try": "gateway.actions.tryouts MAX_SHOWN_LENGTH",
    "A tool's result": "gateway.tools.tool MAX_RESULT_BYTES",
    "An approval": "chat.approvals.approvals LIFETIME, gateway.tools.approval MAX_SUMMARY_LENGTH",
    "A worker's reply": "gateway.workers.worker _SECONDS _MAX_BYTES, gateway.workers.rewrites _MAX_REWRITES",
    "A provider's list": "providers.model_lists MAX_MODELS _MAX_PAGES _MAX_BYTES _SECONDS",
    "Each request of a connection": "gateway.trials.conformance SECONDS",
    "A stopped or failed": "chat.sessions.history MAX_UNFINISHED_KEPT MAX_UNFINISHED_READ",
    "One answer from": (
        "providers.streams.assembler MAX_ANSWER_CHARACTERS, providers.streams.sse MAX_EVENT_BYTES"
    ),
    "Files that a session": "chat.sessions.attachments MAX_FILES_A_DAY MAX_MEGABYTES_A_DAY",
    "An image": "media.images MAX_MEGAPIXELS MAX_JPEG_MEGAPIXELS",
    "Attachments that": "gateway.context.attachments MAX_READ MAX_FORWARDED MAX_FORWARDED_BYTES",
    "Their text": "media.texts MAX_LENGTH, gateway.context.extracts MAX_TOKENS",
    "An answer read aloud": "chat.sessions.read_aloud MAX_SPOKEN_LENGTH, media.speech_text PASSAGE_LENGTH",
    "A document's name": "knowledge.documents MAX_NAME_LENGTH MAX_TITLE_LENGTH MAX_CONTENTS_LENGTH",
    "A filter of documents": (
        "knowledge.filters.syntax MAX_LENGTH MAX_CONDITIONS MAX_DEPTH MAX_LIST MAX_TEXT_LENGTH MAX_KEYS, "
        "knowledge.filters.fields MAX_FILTERS, knowledge.filters.matching SECONDS"
    ),
    "Similar documents": "knowledge.browsing MAX_COMPARED_PASSAGES",
    "A JSONL file": "knowledge.imports.jsonl_files MAX_BYTES MAX_LINES _MAX_NAMED_ERRORS",
    "OCR": "media.ocr.scans MAX_IMPORTED_PAGES MAX_ATTACHED_PAGES MEGABYTES, gateway.context.vision SECONDS",
    "A file or fetched": "media.documents.sections MAX_BYTES MAX_UNPACKED_BYTES MAX_CHARACTERS",
    "A site or sitemap": (
        "knowledge.imports.importer MAX_PAGES MAX_SITEMAPS FETCH_SECONDS,"
        " knowledge.imports.crawl AT_ONCE ADDRESSES_PER_PAGE SPARE_ADDRESSES"
    ),
    "Waiting for a site": "knowledge.imports.site_client LONGEST_WAIT_SECONDS MAX_TRIES MAX_REDIRECTS",
    "A site that lost most": "knowledge.imports.crawl OUTAGE_HOURS",
    "An address's settings": "knowledge.imports.imports MAX_PATTERNS MAX_PATTERN_LENGTH MAX_REFRESH_HOURS",
    "An import's report": "knowledge.imports.imports MAX_CHANGES, knowledge.imports.progress MAX_PROBLEMS",
    "A member's reply": "desk.takeover MAX_REPLY_LENGTH, chat.handoffs.handoffs MAX_REASON_LENGTH",
    "A page of the inbox": "desk.views PAGE_SIZE, api.management.inbox MAX_LISTED",
    "A search of the inbox": "desk.search MAX_LENGTH MAX_WORDS",
    "A snooze": "desk.triage MAX_SNOOZE_DAYS, desk.round_robin MAX_WAITING_EACH",
    "For each visitor": "chat.clients.limits _HANDOFFS_PER_HOUR _HELD_MESSAGES_PER_HOUR",
    "Office hours": "chat.clients.office_hours MAX_SPANS_A_DAY MAX_CLOSED_DATES",
    "A rating of the team": (
        "chat.handoffs.ratings OPEN_FOR MAX_COMMENT_LENGTH, chat.clients.limits _RATINGS_PER_HOUR,"
        " insights.team_report MAX_COMMENTS"
    ),
    "A webhook's body": "channels.incoming.receiver _MAX_EVENTS",
    "Webhooks for events": "monitoring.webhooks.webhooks MAX_WEBHOOKS, monitoring.webhooks.sender SECONDS",
    "Events for one": "monitoring.webhooks.deliveries MAX_WAITING WAITS_FOR MAX_LOGGED LOGGED_FOR",
    "A message's text in": (
        "chat.sessions.webhook_events MAX_TEXT_LENGTH, monitoring.webhooks.slack MAX_QUOTED"
    ),
    "Messages that get": "channels.incoming.bursts MAX_MESSAGES, channels.incoming.receiver _LONGEST_BURST",
    "A call to the provider": "channels.adapters.api_calls _CALL_SECONDS _DOWNLOAD_SECONDS UPLOAD_SECONDS",
    "Trying to send": "channels.outgoing.outbox _PATIENCE",
    "A page for": "gateway.tools.builtin.open_url _SECONDS _MAX_BYTES MAX_CHARACTERS",
    "Waking a built-in": "providers.local.supervisor WAKE_SECONDS",
    "The `smart`": "providers.reranking BUILT_IN_PASSAGES PROVIDER_PASSAGES USUAL_SECONDS MAX_SECONDS",
    "A code in groups": "store.search.spaced_codes _MOST_GROUPS _LONGEST _MOST_TERMS",
    "Memories": "people.memories MAX_PER_PERSON MAX_BYTES MAX_FOUND",
    "Outcomes": (
        "insights.outcome_settings MAX_QUIET_MINUTES, insights.outcome_signals MAX_ENTRIES_READ,"
        " insights.remarks MAX_LENGTH, insights.scope MAX_DAYS"
    ),
    "A model's review": (
        "insights.outcome_settings MAX_REVIEWS_PER_DAY,"
        " insights.outcome_review MAX_AGE MAX_READ_LENGTH MAX_LOCAL_READ_LENGTH SECONDS MAX_REASON_LENGTH"
    ),
    "A summary for": "chat.handoffs.summaries MAX_READ_LENGTH MAX_LOCAL_READ_LENGTH SECONDS MAX_LENGTH",
    "The address of a visitor's": "chat.sessions.host_pages MAX_ADDRESS_LENGTH",
    "Notes on": "transcripts.annotations MAX_NOTES MAX_NOTE_LENGTH MAX_LABELS MAX_LABEL_LENGTH",
    "Work that is set": "jobs.set_aside KEPT",
    "A test suite": "evals.cases MAX_CASES MAX_CASE_LENGTH",
    "A test case": (
        "evals.cases MAX_MESSAGES MAX_TEXT_LENGTH MAX_PHRASES MAX_PHRASE_LENGTH MAX_TOOL_RESULTS MAX_TURNS"
    ),
    "A test run": "evals.runs MAX_REPEATS MAX_TRIES MAX_RUNNING KEPT_RUNS",
    "Test runs in": "evals.runner RUNS_AT_ONCE TRIES_AT_ONCE",
    "Gateways that a key is limited to": "accounts.keys MAX_GATEWAYS",
    "A new public key": "accounts.keys PUBLIC_REQUESTS_PER_HOUR PUBLIC_TOKENS_PER_DAY",
    "The quick jump": "ui.console.jump.button MAX_TYPED_LENGTH, ui.console.jump.records MAX_OF_A_KIND",
    "Revisions": "accounts.revisions MAX_KEPT",
    "A login": "accounts.logins LIFETIME, accounts.links _INVITATION_LIFETIME _RESET_LIFETIME",
    "Mail to one": (
        "mail.recipients MAX_A_DAY MAX_A_DAY_PROVEN, chat.handoffs.reply_letters MAX_ENCLOSED_BYTES"
    ),
    "Forgotten passwords": "accounts.mailed_links MAX_REQUESTS_AN_HOUR MAX_RESETS_AN_HOUR",
    "Mail to the team": "monitoring.staff_mail MAX_AN_HOUR",
    "Wrong codes": "accounts.second_factor MAX_WRONG_AN_HOUR",
    "Single sign-on": "accounts.sso.attempts LIFETIME MAX_FROM_ONE_ADDRESS, accounts.sso.provider SECONDS",
    "A sign-in link": "accounts.rescue_links LIFETIME",
    "Wrong passwords": "accounts.throttle _MAX_FOR_ONE_EMAIL _MAX_FOR_ALL_EMAILS",
}
UNITS = {"": 1, "MB": 10**6, "million": 10**6, "KiB": 1024, "minutes": 60, "hours": 3600, "days": 86_400}


@pytest.mark.parametrize("start", STATED)
def test_a_row_states_its_constants(start):
    [row] = [limit for what, limit in ROWS.items() if what.startswith(start)]
    figures = re.findall(rf"(\d[\d,]*) ?({'|'.join(filter(None, UNITS))})?", row)
    stated = {int(digits.replace(",", "")) * UNITS[one] for digits, unit in figures for one in ("", unit)}
    for module, *names in map(str.split, STATED[start].split(",")):
        for name in names:
            value = getattr(import_module(f"aivax_app.{module}"), name)
            assert (value.total_seconds() if isinstance(value, timedelta) else value) in stated, name
