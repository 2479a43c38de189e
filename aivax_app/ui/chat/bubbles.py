"""Messages and settings in the form that the page shows them."""

import re
from dataclasses import asdict
from typing import Any, TypedDict

from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings
from aivax_app.chat.sessions import attachments, history
from aivax_app.chat.sessions.feed import Said
from aivax_app.core.rich_replies import Buttons, Cards, Form
from aivax_app.gateway.answer_parts import ActionRequest, AnswerPart, Sources, Text, ToolUse
from aivax_app.ui.chat import rich_parts
from aivax_app.ui.direction import direction_of
from aivax_app.ui.markdown import render_markdown
from aivax_app.ui.markdown_drafts import DraftRenderer

_LOOK = {
    "page_title",
    "primary_color",
    "theme",
    "logo_image_url",
    "hello_label",
    "hello_sub_label",
    "text_area_placeholder",
    "suggestion_buttons",
    "show_ai_notice",
    "privacy_notice",
    "privacy_url",
    "allow_feedback",
    "allow_handoff_request",
    "custom_styles",
    "custom_scripts",
    "input_modes",
    "upload_unsupported_files",
}
_ENDINGS = {"stopped": "stopped", "length": "cut_at_limit"}


class ToolStep(TypedDict):
    name: str
    done: bool
    failed: bool
    label: str
    """Its status in words."""
    aside: str
    """The label again, for a status that its icon does not make clear."""


class Cited(TypedDict):
    number: int
    title: str
    url: str | None
    opens: bool
    """Whether the page can show its passages."""


class Bubble(TypedDict):
    id: str
    message_id: str
    role: str
    author: str
    content: str
    """Safe HTML from the assistant or a support member, and otherwise plain text."""
    direction: str
    files: list[dict[str, Any]]
    parts: list[dict[str, Any]]
    note: str
    usage: str


def look_of(parameters: ClientParameters) -> dict[str, Any]:
    return parameters.model_dump(mode="json", include=_LOOK) | {
        "maxFileBytes": attachments.max_bytes(parameters),
        "speaks": parameters.speaks,
        "leadForm": None if parameters.lead_form.before_chat == "Off" else parameters.lead_form.before_chat,
        "maxFiles": attachments.MAX_PER_MESSAGE,
    }


def shown_part(part: AnswerPart, strings: Strings) -> dict[str, Any]:
    """What the part's view is given: its own fields, unless it has a case here."""
    match part:
        case Text():
            # Its HTML is the bubble's `content`.
            return {"kind": part.kind}
        case ToolUse():
            return {"kind": part.kind, **tool_step(part, strings)}
        case ActionRequest():
            headline, *lines = part.summary.split("\n")
            values = [line.partition(": ")[::2] for line in lines if line]
            label = strings.get(f"step_approval_{part.status}", "")
            return {
                "kind": part.kind,
                "id": part.id,
                "status": part.status,
                "headline": headline,
                "values": values,
                "label": label,
            }
        case Sources():
            cited = [
                Cited(number=one.number, title=one.title, url=one.url, opens=bool(one.passages))
                for one in part.sources
            ]
            return {"kind": part.kind, "sources": cited}
        case Buttons() | Cards() | Form():
            return rich_parts.shown(part, strings)
    return asdict(part)


def tool_step(use: ToolUse, strings: Strings) -> ToolStep:
    label = strings.get(f"step_{use.outcome or 'running'}", "")
    return ToolStep(
        name=strings.get(f"tool_{use.name}") or _readable(use.name),
        done=use.done,
        failed=use.failed,
        label=label,
        aside=label if use.outcome in ("declined", "cancelled", "unknown") else "",
    )


def _readable(name: str) -> str:
    """Both find_order and findOrder read "Find order"."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name))
    phrase = " ".join(word if word.isupper() and not name.isupper() else word.lower() for word in words)
    return phrase[:1].upper() + phrase[1:] or name


def _content(said: Said, strings: Strings, image_origins: list[str], drafted: DraftRenderer | None) -> str:
    if said.role == history.NOTICE:
        return strings[f"team_{said.text}"].format(name=said.author)
    if said.role == "user":
        return said.text
    if drafted and not said.sources:
        return drafted.finished(said.text)
    return render_markdown(said.text, said.sources, image_origins)


def bubbles_of(
    messages: list[Said], strings: Strings, image_origins: list[str], drafted: DraftRenderer | None = None
) -> list[Bubble]:
    """`drafted` has followed one of the messages as it was written, with the same `image_origins`."""
    return [
        Bubble(
            id=said.client_key or said.id,
            message_id=said.id,
            role=said.role,
            author=said.author,
            content=_content(said, strings, image_origins, drafted),
            direction=direction_of(said.text) if said.role == "user" else "",
            files=[file._asdict() for file in said.files],
            parts=[shown_part(part, strings) for part in said.parts],
            note=strings[_ENDINGS.get(said.ending, "incomplete")] if said.ending else "",
            usage=strings["usage"].format(tokens=said.tokens) if said.tokens else "",
        )
        for said in messages
    ]
