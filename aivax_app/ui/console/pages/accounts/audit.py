"""The audit trail, newest first."""

from typing import Any

import reflex as rx

from aivax_app.accounts import audit
from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.accounts import audit_details
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves

_PAGE_SIZE = 50
_SEARCH = fields.Text("text", "Search", placeholder="Who or what", blank="")

ACTIONS = {
    "member.invited": "Member invited",
    "member.invitation_withdrawn": "Invitation withdrawn",
    "member.joined": "Member joined",
    "member.role_changed": "Role changed",
    "member.renamed": "Member renamed",
    "member.removed": "Member removed",
    "member.password_changed": "Password changed",
    "member.reset_link_made": "Reset link created",
    "member.password_reset": "Password reset",
    "member.email_changed": "Member's email changed",
    "member.sso_linked": "Single sign-on linked",
    "member.sso_unlinked": "Single sign-on unlinked",
    "member.sso_no_role": "Sign-in refused: no role at the provider",
    "member.sso_other_account": "Sign-in refused: another account at the provider",
    "member.sign_in_link_made": "Sign-in link created",
    "member.sign_in_link_used": "Sign-in link used",
    "member.second_factor_added": "Two-step sign-in turned on",
    "member.second_factor_removed": "Two-step sign-in turned off",
    "member.recovery_code_used": "Recovery code used",
    "member.recovery_codes_renewed": "Recovery codes renewed",
    "inbox.assigned": "Assignee changed",
    "inbox.note_deleted": "Note deleted",
    "key.created": "API key created",
    "key.limited": "API key's limits changed",
    "key.access_changed": "API key's access changed",
    "key.revoked": "API key revoked",
    "hook_key.shown": "Hook key shown",
    "hook_key.rotated": "Hook key rotated",
    "gateway.created": "Gateway created",
    "gateway.updated": "Gateway changed",
    "gateway.drafted": "Gateway's draft changed",
    "gateway.draft_discarded": "Gateway's draft discarded",
    "gateway.published": "Gateway published",
    "gateway.restored": "Gateway restored",
    "gateway.deleted": "Gateway deleted",
    "tool.tried": "Tool tried",
    "client.created": "Chat client created",
    "client.updated": "Chat client changed",
    "client.restored": "Chat client restored",
    "client.deleted": "Chat client deleted",
    "integration.created": "Messenger connected",
    "integration.updated": "Messenger changed",
    "integration.key_rotated": "Messenger's hook key rotated",
    "integration.deleted": "Messenger disconnected",
    "session.created": "Session created",
    "session.link_shown": "Session link shown",
    "session.ended": "Session ended",
    "schedule.deleted": "Schedule cancelled",
    "mail.updated": "Email settings changed",
    "mail.removed": "Email settings removed",
    "mail.tested": "Test email sent",
    "webhook.updated": "Webhook changed",
    "webhook.created": "Webhook added",
    "webhook.edited": "Webhook changed",
    "webhook.deleted": "Webhook deleted",
    "webhook.paused": "Webhook paused",
    "webhook.resumed": "Webhook resumed",
    "webhook.resent": "Event sent again",
    "budget.updated": "Budget changed",
    "config.exported": "Configuration exported",
    "config.applied": "Configuration applied",
    "gateway.exported": "Gateway exported",
    "demo.added": "Samples added",
    "demo.removed": "Samples removed",
    "job.retried": "Work tried again",
    "job.discarded": "Work discarded",
    "jobs.retried": "All work that was set aside tried again",
    "jobs.held": "Outgoing work held",
    "jobs.released": "Outgoing work released",
    "jobs.released_in_part": "Outgoing work released, without the backup's",
    "saved_reply.created": "Saved reply created",
    "saved_reply.updated": "Saved reply changed",
    "saved_reply.deleted": "Saved reply deleted",
    "skill.created": "Skill created",
    "skill.updated": "Skill changed",
    "skill.restored": "Skill restored",
    "skill.deleted": "Skill deleted",
    "suite.created": "Test suite created",
    "suite.updated": "Test suite changed",
    "suite.deleted": "Test suite deleted",
    "suite.exported": "Test suite exported",
    "suite.drafted": "Test cases drafted by a model",
    "suite.run": "Test suite run",
    "skills.cleared": "All skills deleted",
    "skills.imported": "Skills imported",
    "skills.exported": "Skills exported",
    "collection.created": "Collection created",
    "collection.updated": "Collection changed",
    "collection.files_opened": "Collection's files opened to visitors",
    "collection.files_closed": "Collection's files closed to visitors",
    "collection.emptied": "Collection emptied",
    "collection.deleted": "Collection deleted",
    "collection.exported": "Collection exported",
    "source.imported": "Source imported",
    "source.removed": "Source removed",
    "source.labelled": "Source's tags changed",
    "leads.exported": "Leads exported",
    "conversations.exported": "Conversations exported",
    "outcome.overruled": "Outcome overruled",
    "outcome.restored": "Overruling undone",
    "outcomes.updated": "Outcome settings changed",
    "conversation.deleted": "Conversation deleted",
    "embeddings.updated": "Embedding settings changed",
    "reranker.updated": "Reranker settings changed",
    "answer.replayed": "Answer replayed",
    "correction.deleted": "Correction deleted",
    "correction.saved": "Correction saved",
    "topic.renamed": "Topic renamed",
    "topic.merged": "Topics merged",
    "topic_naming.updated": "Naming of topics changed",
    "gap.answered": "Gap answered",
    "gap.answer_deleted": "Gap's answer deleted",
    "gap.drafted": "Gap's answer drafted by a model",
    "gap.dismissed": "Gap dismissed",
    "gap.restored": "Gap brought back",
    "person.exported": "Person exported",
    "person.erased": "Person erased",
    "person.memories_deleted": "Memories deleted",
    "privacy.updated": "Privacy settings changed",
}


class AuditTrail(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    _wanted: str = ""
    _before: int | None = None

    @loads(Role.ADMIN)
    async def load(self) -> None:
        await self._start("")

    @saves(Role.ADMIN)
    async def search(self, submission: dict[str, Any]) -> None:
        await self._start(parse(audit.Search, submission["values"]).text)

    @acts(Role.ADMIN)
    async def more(self) -> None:
        await self._extend()

    async def _start(self, wanted: str) -> None:
        self.form, self.rows, self._wanted, self._before = {"text": wanted}, [], wanted, None
        await self._extend()

    async def _extend(self) -> None:
        named = [action for action, title in ACTIONS.items() if self._wanted.lower() in t(title).lower()]
        page = await audit.latest(_PAGE_SIZE, self._before, self._wanted, named)
        self.has_more = page.has_more
        if page:
            self._before = page[-1].id
            self.rows = [*self.rows, *map(_summary, page)]


def _summary(entry: audit.Entry) -> dict[str, str]:
    actors = {
        "member": entry.actor,
        "key": t("API key “{label}”", label=entry.actor),
        "command": t("Command line"),
        "provider": t("Single sign-on"),
    }
    return {
        "action": t(ACTIONS.get(entry.action, entry.action)),
        "target": audit_details.target(entry),
        "detail": audit_details.detail(entry),
        "actor": actors.get(entry.actor_kind, t("The server")),
        "at": entry.created_at.isoformat(),
    }


def _row(row: Any) -> rx.Component:
    return rx.el.li(
        rx.el.div(
            rx.el.p(rx.el.strong(row["action"]), " ", row["target"]),
            rx.cond(row["detail"], parts.muted(row["detail"])),
        ),
        rx.el.div(rx.el.p(row["actor"]), parts.local_time(row["at"]), class_name="audit-by"),
        class_name="audit-entry",
    )


def _page() -> rx.Component:
    about = t("Who changed, exported or erased what. It names settings, and never holds their values.")
    return parts.stack(
        parts.heading(t("Audit trail"), about=about),
        layouts.inline_form([_SEARCH], t("Search"), AuditTrail.search),
        parts.listing(
            AuditTrail.rows, _row, parts.empty("scroll-text", t("Nothing found"), t("Try fewer words."))
        ),
        rx.cond(AuditTrail.has_more, parts.actions(parts.button(t("Show older"), AuditTrail.more))),
    )


PAGES = [Page(paths.AUDIT, "Audit trail", _page, AuditTrail.load, icon="scroll-text")]
