"""One conversation, step by step, with the real cause of whatever went wrong."""

import asyncio
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.clients import feedback
from aivax_app.logs import reading
from aivax_app.logs.tables import Conversation, LogEntry
from aivax_app.ui.console import attached_files, parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, loads
from aivax_app.ui.markdown import render_markdown

_SPEAKERS = {
    "user": "Visitor",
    "assistant": "Assistant",
    "tool": "Tool result",
    "error": "Error",
    "event": "Event",
}


class Transcript(ConsoleState):
    title: rx.Field[str] = rx.field("")
    facts: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    steps: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @rx.event
    @loads(Role.SUPPORT)
    async def load(self) -> None:
        found = await reading.transcript(self._record_id())
        self.title = found.conversation.title or t("Untitled conversation")
        self.facts = _facts(found.conversation)
        in_session = found.conversation.session_id is not None
        given = await feedback.of_conversation(found.conversation.token) if in_session else {}
        self.steps = await asyncio.to_thread(
            lambda: [
                _step(entry, in_session) | _opinion(given.get(entry.message_id or ""))
                for entry in found.entries
            ]
        )


def _facts(conversation: Conversation) -> list[list[str]]:
    facts = [
        (t("Chat client"), conversation.client_name),
        (t("Gateway"), conversation.gateway_name),
        (t("Model"), conversation.model),
        (t("Channel"), conversation.channel),
        (t("User"), conversation.external_user_id),
        (
            t("Tokens"),
            t(
                "{read:,} in, {written:,} out",
                read=conversation.input_tokens,
                written=conversation.output_tokens,
            ),
        ),
        *conversation.caller_metadata.items(),
    ]
    return [[label, str(value)] for label, value in facts if value]


def _step(entry: LogEntry, in_session: bool) -> dict[str, str]:
    message, role = entry.message, entry.role or entry.kind
    calls = (message and message.tool_calls) or []
    is_result, elapsed = role == "tool", entry.details.get("elapsedMs")
    return {
        "role": role,
        "speaker": t(_SPEAKERS.get(role, "System")),
        "at": entry.created_at.isoformat(),
        "text": "" if role in ("assistant", "tool") else entry.text,
        "html": render_markdown(entry.text) if role == "assistant" else "",
        "files": attached_files.as_html(message, stored=in_session) if message else "",
        "reasoning": (message and message.reasoning) or "",
        "calls": "\n".join(f"{call.function.name}({call.function.arguments})" for call in calls),
        "tool": (is_result and message and message.name) or "",
        "result": (entry.text or t("(empty)")) if is_result else "",
        "elapsed": t("{ms:,} ms", ms=elapsed) if elapsed else "",
        "failed": t("Failed") if entry.details.get("failed") else "",
        "cause": entry.details.get("cause", ""),
        "failures": "\n".join(reading.load_failures(entry)),
    }


def _opinion(given: feedback.Feedback | None) -> dict[str, str]:
    return {"rating": given.rating if given else "", "comment": given.comment if given else ""}


def _folded(label: str, text: Any, *, unfolded: bool = False) -> rx.Component:
    return rx.cond(text, rx.el.details(rx.el.summary(label), rx.el.pre(text), open=unfolded))


def _message(step: Any) -> rx.Component:
    plain = rx.el.p(step["text"], class_name="plain")
    missing = parts.callout(
        rx.el.b(t("Context that failed to load")), rx.el.pre(step["failures"]), tone="warn"
    )
    comment = parts.callout(
        rx.el.b(t("The visitor's comment")), rx.el.p(step["comment"], dir="auto", class_name="plain")
    )
    return rx.el.article(
        rx.el.header(
            rx.el.b(step["speaker"]),
            rx.cond(step["tool"], rx.el.code(step["tool"])),
            parts.local_time(step["at"]),
            rx.cond(step["elapsed"], parts.badge(step["elapsed"])),
            rx.cond(step["failed"], parts.badge(step["failed"], "bad")),
            rx.cond(step["rating"] == "up", parts.badge(t("Thumbs up"), "good")),
            rx.cond(step["rating"] == "down", parts.badge(t("Thumbs down"), "bad")),
        ),
        rx.cond(step["cause"], parts.callout(rx.el.p(step["cause"], class_name="plain"), tone="bad")),
        rx.cond(step["failures"], missing),
        _folded(t("Reasoning"), step["reasoning"]),
        rx.cond(step["files"], rx.html(step["files"], class_name="attached")),
        rx.cond(step["html"], rx.html(step["html"], class_name="body")),
        rx.cond(
            step["role"] == "error",
            parts.callout(plain, tone="bad"),
            rx.cond(step["text"], rx.el.div(plain, class_name="body")),
        ),
        rx.cond(step["comment"], comment),
        _folded(t("Tool calls"), step["calls"], unfolded=True),
        _folded(t("What the model was given"), step["result"], unfolded=True),
        class_name=f"message {step['role']}",
    )


def _page() -> rx.Component:
    return parts.stack(
        parts.heading(
            Transcript.title,
            parts.button(t("Refresh"), Transcript.load),
            back=(t("Conversations"), paths.CONVERSATIONS),
        ),
        rx.el.div(
            parts.card(rx.foreach(Transcript.steps, _message)),
            parts.card(parts.facts(Transcript.facts)),
            class_name="split transcript",
        ),
    )


PAGES = [Page(f"{paths.CONVERSATIONS}/[record]", "Conversation", _page, Transcript.load)]
