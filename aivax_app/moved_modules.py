"""Keeps the module paths of earlier releases importable.

`MOVED` maps a released path to the modules that now hold its contents, separated by spaces. With one home,
the old path is the same module object. If the module was split, or its path is still in use, a name that it
lacks is looked up in each home. A package with no home is empty, and only leads to its old modules.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_PREFIX = "aivax_app."

MOVED = {
    "alerts": "monitoring.alerts",
    "api.accounts": "api.management.accounts",
    "api.answers": "api.management.conversations",
    "api.chat_clients": "api.management.chat_clients",
    "api.collections": "api.management.collections",
    "api.collections_documents": "api.management.documents",
    "api.completions": "api.protocols.completions",
    "api.completions_reply": "api.protocols.completions_reply",
    "api.completions_request": "api.protocols.completions_request",
    "api.conversations": "api.management.conversations",
    "api.conversations_export": "api.management.conversations_export",
    "api.embedding_settings": "api.management.embedding_settings",
    "api.gateways": "api.management.gateways",
    "api.integrations": "api.management.integrations",
    "api.knowledge_import": "api.management.imports",
    "api.message_input": "api.protocols.message_input",
    "api.models": "api.protocols.models",
    "api.people": "api.management.people",
    "api.public": "api.sessions.routes",
    "api.query": "api.management.query",
    "api.scraping": "api.prometheus",
    "api.send_prompt": "api.sessions.send_prompt",
    "api.skills": "api.management.skills",
    "api.streaming": "api.event_stream",
    "background": "core.background",
    "channels.adapters.calling": "channels.adapters.api_calls",
    "channels.adapters.reading": "channels.adapters.message_fields",
    "channels.answering": "channels.incoming.responder",
    "channels.bursts": "channels.incoming.bursts",
    "channels.commands": "channels.incoming.commands",
    "channels.connecting": "channels.connection",
    "channels.loose": "channels.loose_json",
    "channels.markup": "channels.outgoing.markup",
    "channels.merging": "channels.person_merge",
    "channels.outbox": "channels.outgoing.outbox",
    "channels.polling": "channels.incoming.poller",
    "channels.queues": "jobs.leases",
    "channels.receiving": "channels.incoming.receiver",
    "channels.replies": "channels.outgoing.replies",
    "channels.styled": "channels.outgoing.styled_text",
    "clients": "",
    "clients.admission": "chat.turns.admission",
    "clients.attachment_sweep": "chat.sessions.attachment_sweep",
    "clients.attachments": "chat.sessions.attachments",
    "clients.chat_clients": "chat.clients.chat_clients",
    "clients.delivery": "chat.handoffs.delivery",
    "clients.feed": "chat.sessions.feed",
    "clients.feedback": "chat.sessions.feedback",
    "clients.handoff_tool": "chat.handoffs.handoff_tool",
    "clients.handoffs": "chat.handoffs.handoffs",
    "clients.history": "chat.sessions.history",
    "clients.identity": "chat.sessions.identity",
    "clients.inbox": "desk.inbox",
    "clients.leases": "chat.turns.leases",
    "clients.limits": "chat.clients.limits store.rate_limits",
    "clients.media_parts": "chat.sessions.media_parts",
    "clients.origins": "chat.clients.origins",
    "clients.page_calls": "chat.page_tools.page_calls",
    "clients.page_offer": "chat.page_tools.page_offer",
    "clients.parameters": "chat.clients.parameters",
    "clients.runner": "chat.turns.runner",
    "clients.saving": "chat.turns.turn_records",
    "clients.session_context": "chat.sessions.session_context",
    "clients.sessions": "chat.sessions.sessions",
    "clients.speaking": "chat.sessions.read_aloud",
    "clients.speaking_settings": "chat.clients.read_aloud_settings",
    "clients.strings": "chat.clients.strings",
    "clients.tables": "chat.tables store.rate_limits",
    "clients.takeover": "desk.takeover",
    "clients.turns": "chat.turns.turns",
    "errors": "core.errors",
    "first_start": "server.first_start",
    "foreign_json": "core.foreign_json",
    "gateway.asking": "gateway.model_step",
    "gateway.attached": "gateway.context.attached_file",
    "gateway.attachments": "gateway.context.attachments",
    "gateway.calling": "gateway.tools.execution core.messages",
    "gateway.citations": "gateway.context.citations",
    "gateway.completions": "gateway.stateless.completions",
    "gateway.extracts": "gateway.context.extracts",
    "gateway.fitting": "gateway.context.context_window providers.usage.tokens",
    "gateway.history_marks": "gateway.stateless.history_marks",
    "gateway.measuring": "gateway.measurements",
    "gateway.probe": "gateway.trials.probe",
    "gateway.prompt": "gateway.context.prompt",
    "gateway.remote_instructions": "gateway.context.remote_instructions",
    "gateway.replay": "gateway.trials.replay",
    "gateway.restoring": "gateway.stateless.hidden_steps",
    "gateway.retrieval": "gateway.context.retrieval",
    "gateway.retrieval_queries": "gateway.context.retrieval_queries",
    "gateway.rewrites": "gateway.workers.rewrites",
    "gateway.setup": "gateway.context.setup",
    "gateway.skill_table": "gateway.skills.tables",
    "gateway.skills": "gateway.skills.skills",
    "gateway.tools.builtin.defining": "gateway.tools.builtin.definition",
    "gateway.tools.builtin.remember": "gateway.tools.builtin.memory",
    "gateway.tools.skill_reading": "gateway.skills.skill_tool",
    "gateway.trial": "gateway.trials.trial",
    "gateway.vision": "gateway.context.vision",
    "gateway.worker": "gateway.workers.worker",
    "jsonl": "core.jsonl",
    "knowledge.importing": "knowledge.imports.imports",
    "knowledge.importing_content": "knowledge.imports.import_content",
    "knowledge.importing_worker": "knowledge.imports.importer",
    "knowledge.index_leases": "jobs.leases",
    "knowledge.indexer": "knowledge.index.indexer",
    "knowledge.indexing": "knowledge.index.index_queue",
    "knowledge.jsonl_files": "knowledge.imports.jsonl_files",
    "knowledge.passages": "knowledge.index.passages",
    "knowledge.vector_matrix": "knowledge.index.vector_matrix",
    "knowledge.vectors": "knowledge.index.vectors",
    "knowledge.vectors_in_memory": "knowledge.index.vectors_in_memory",
    "knowledge.vectors_in_postgres": "knowledge.index.vectors_in_postgres",
    "lifecycle": "server.lifecycle",
    "load": "core.load",
    "logs": "",
    "logs.activity": "transcripts.activity",
    "logs.annotations": "transcripts.annotations",
    "logs.deleting": "transcripts.deletion",
    "logs.explaining": "transcripts.explanations",
    "logs.export_csv": "transcripts.exports.export_csv",
    "logs.export_json": "transcripts.exports.export_json",
    "logs.exporting": "transcripts.exports.exporter",
    "logs.filters": "transcripts.filters",
    "logs.finding": "transcripts.conversation_list",
    "logs.reading": "transcripts.transcripts",
    "logs.recording": "transcripts.recorder",
    "logs.records": "transcripts.records",
    "logs.search_index": "transcripts.search_index",
    "logs.snippets": "transcripts.snippets",
    "logs.statistics": "transcripts.statistics",
    "logs.tables": "transcripts.tables",
    "logs.trace": "transcripts.trace",
    "masks": "core.masks",
    "media.documents.delimited": "media.documents.csv_text",
    "media.documents.reading": "media.documents.sections",
    "media.serving": "media.file_responses",
    "media.sniffing": "media.file_types",
    "messages": "core.messages",
    "metrics": "core.metrics",
    "notifications": "monitoring.notifications",
    "operating": "",
    "operating.backups": "operations.backups",
    "operating.doctor": "operations.doctor",
    "operating.doctor_network": "operations.doctor_network",
    "operating.embedded": "operations.sqlite_file",
    "operating.findings": "operations.findings",
    "operating.moving": "operations.postgres_move",
    "outbound": "core.outbound",
    "privacy.erasing": "privacy.erasure",
    "privacy.exporting": "privacy.person_export",
    "privacy.finding": "privacy.directory",
    "providers.assembler": "providers.streams.assembler",
    "providers.local.worker.listening": "providers.local.worker.transcription",
    "providers.local.worker.speaking": "providers.local.worker.speech",
    "providers.sse": "providers.streams.sse",
    "providers.think_tags": "providers.streams.think_tags",
    "revisions": "accounts.revisions",
    "server.observing": "server.request_log",
    "settings": "core.settings",
    "store.opening": "store.startup",
    "store.ranking": "store.search.score_fusion",
    "store.scrubbing": "store.scrubber",
    "store.search_terms": "store.search.search_terms",
    "store.text_search": "store.search.text_search",
    "store.vector_column": "store.columns",
    "store.word_match": "store.search.word_match",
    "ui.chat.bridge": "ui.chat.components.bridge",
    "ui.chat.browser": "ui.chat.components.browser",
    "ui.chat.icons": "ui.chat.components.icons",
    "ui.chat.markdown_view": "ui.chat.components.markdown_view",
    "ui.chat.page": "ui.chat.components.page",
    "ui.chat.privacy": "ui.chat.components.privacy",
    "ui.chat.sending": "ui.chat.submissions",
    "ui.chat.sockets": "ui.reflex_compat.sockets",
    "ui.chat.thread": "ui.chat.components.thread",
    "ui.compile": "ui.reflex_compat.compiler",
    "ui.console.access": "ui.console.auth.access",
    "ui.console.alert_banner": "ui.console.components.alert_banner",
    "ui.console.attached_files": "ui.console.components.attached_files",
    "ui.console.browser": "ui.console.components.browser",
    "ui.console.context_panel": "ui.console.components.context_panel",
    "ui.console.context_view": "ui.console.components.context_view",
    "ui.console.differences": "ui.console.forms.differences",
    "ui.console.fields": "ui.console.forms.fields",
    "ui.console.message_view": "ui.console.components.message_view",
    "ui.console.open_tabs": "ui.console.auth.open_tabs",
    "ui.console.pages.account": "ui.console.pages.accounts.account",
    "ui.console.pages.audit": "ui.console.pages.accounts.audit",
    "ui.console.pages.built_in_model": "ui.console.pages.gateway.built_in_model",
    "ui.console.pages.client_fields": "ui.console.pages.chat.client_fields",
    "ui.console.pages.client_sessions": "ui.console.pages.chat.client_sessions",
    "ui.console.pages.clients": "ui.console.pages.chat.clients",
    "ui.console.pages.conversations": "ui.console.pages.transcripts.conversations",
    "ui.console.pages.conversations_export": "ui.console.pages.transcripts.conversations_export",
    "ui.console.pages.conversations_view": "ui.console.pages.transcripts.conversations_view",
    "ui.console.pages.embeddings": "ui.console.pages.collections.embeddings",
    "ui.console.pages.gateway_fields": "ui.console.pages.gateway.gateway_fields",
    "ui.console.pages.gateways": "ui.console.pages.gateway.gateways",
    "ui.console.pages.home": "ui.console.pages.overview.home",
    "ui.console.pages.home_charts": "ui.console.pages.overview.home_charts",
    "ui.console.pages.home_checklist": "ui.console.pages.overview.home_checklist",
    "ui.console.pages.inbox": "ui.console.pages.desk.inbox",
    "ui.console.pages.inbox_alerts": "ui.console.pages.desk.inbox_alerts",
    "ui.console.pages.inbox_rows": "ui.console.pages.desk.inbox_rows",
    "ui.console.pages.keys": "ui.console.pages.accounts.keys",
    "ui.console.pages.knowledge": "ui.console.pages.collections.knowledge",
    "ui.console.pages.knowledge_documents": "ui.console.pages.collections.knowledge_documents",
    "ui.console.pages.knowledge_fields": "ui.console.pages.gateway.knowledge_fields",
    "ui.console.pages.knowledge_search": "ui.console.pages.collections.knowledge_search",
    "ui.console.pages.knowledge_sources": "ui.console.pages.collections.knowledge_sources",
    "ui.console.pages.messenger_fields": "ui.console.pages.chat.messenger_fields",
    "ui.console.pages.messengers": "ui.console.pages.chat.messengers",
    "ui.console.pages.notifications": "ui.console.pages.monitoring.notifications",
    "ui.console.pages.people": "ui.console.pages.personal_data.people",
    "ui.console.pages.people_profile": "ui.console.pages.personal_data.people_profile",
    "ui.console.pages.playground": "ui.console.pages.gateway.playground",
    "ui.console.pages.privacy": "ui.console.pages.personal_data.privacy",
    "ui.console.pages.settings_history": "ui.console.pages.gateway.settings_history",
    "ui.console.pages.skills": "ui.console.pages.gateway.skills",
    "ui.console.pages.team": "ui.console.pages.accounts.team",
    "ui.console.pages.tool_fields": "ui.console.pages.gateway.tool_fields",
    "ui.console.pages.transcript": "ui.console.pages.transcripts.transcript",
    "ui.console.pages.transcript_answer": "ui.console.pages.transcripts.transcript_answer",
    "ui.console.pages.voice_fields": "ui.console.pages.gateway.voice_fields",
    "ui.console.parts": "ui.console.components.parts",
    "ui.console.safekeeping": "ui.console.forms.unsaved_work",
    "ui.console.sign_in": "ui.console.auth.sign_in",
    "ui.console.sign_in_routes": "ui.console.auth.sign_in_routes",
    "ui.console.uploading": "ui.console.components.uploader",
    "ui.dormant": "ui.reflex_compat.dormant_states",
    "ui.files": "ui.reflex_compat.static_files",
    "ui.intake": "ui.reflex_compat.intake",
    "ui.plugins": "ui.reflex_compat.plugins",
    "wire": "core.wire",
}


class _MovedLoader(Loader):
    def __init__(self, homes: list[str], current: Loader | None) -> None:
        self._homes, self._current = homes, current

    def __getattr__(self, name: str) -> Any:
        # Tracebacks and `python -m` ask the loader for the source and the code.
        return getattr(self._current, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._current:
            self._current.exec_module(module)
        elif len(self._homes) == 1:
            sys.modules[module.__name__] = import_module(self._homes[0])
            return
        vars(module)["__getattr__"] = lambda name: self._find(module, name)

    def _find(self, module: ModuleType, name: str) -> Any:
        # `from package import submodule` asks here first, and must fall through to the import system.
        is_submodule = "__path__" in vars(module) and PathFinder.find_spec(name, module.__path__)
        if not name.startswith("__") and not is_submodule:
            for home in map(import_module, self._homes):
                if name in vars(home):
                    return vars(home)[name]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


class MovedFinder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        homes = MOVED.get(fullname.removeprefix(_PREFIX)) if fullname.startswith(_PREFIX) else None
        if homes is None:
            return None
        spec = PathFinder.find_spec(fullname, path) or ModuleSpec(fullname, None, is_package=not homes)
        # A folder that an upgrade left behind with only `__pycache__` has no origin, and no code to run.
        current = spec.loader if spec.origin else None
        spec.loader = _MovedLoader([_PREFIX + home for home in homes.split()], current)
        return spec
