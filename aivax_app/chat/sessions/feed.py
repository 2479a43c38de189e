"""Follows a session for a chat page, and yields only what its visitor may see."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.handoffs import handoffs
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import ChatClient, HandoffStatus, SessionMessage, Turn, TurnStatus
from aivax_app.chat.turns import runner
from aivax_app.core.messages import Message, Outcome, Part, Source
from aivax_app.providers.local import ModelStatus
from aivax_app.store import live, records
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads

# Covers an event that was lost on its way from another replica.
_RECHECK_SECONDS = 5


class ToolUse(NamedTuple):
    name: str
    done: bool
    failed: bool
    outcome: Outcome | None = None

    @classmethod
    def of(cls, name: str, outcome: Outcome | None) -> "ToolUse":
        return cls(name, outcome is not None, outcome == "failed", outcome)


class Attached(NamedTuple):
    id: str
    """Empty for media that came inline through the API, which the page can only name."""
    name: str
    kind: str
    size: int


class WithTeam(NamedTuple):
    """Where the visitor's request for a person stands."""

    status: HandoffStatus
    member_name: str
    email: str


@dataclass(frozen=True)
class Said:
    """One message. `reasoning` and `tools` are empty unless the client shows them."""

    id: str
    role: str
    text: str
    files: list[Attached]
    sources: list[Source]
    reasoning: str
    tools: list[ToolUse]
    ending: str | None
    client_key: str | None
    tokens: int
    author: str
    """The support member who wrote it. For a notice, whose `text` is its kind, the one that it is about."""
    created_at: datetime


@dataclass(frozen=True)
class Change:
    """The session as it now stands. It ends any draft."""

    client: ChatClient
    replace: bool
    """Whether `messages` is the whole history, and not only what is new."""
    messages: list[Said]
    status: TurnStatus | None
    error_code: str | None
    is_full: bool
    awaits_page: bool
    call: page_calls.Offered | None
    team: WithTeam | None


@dataclass(frozen=True)
class Draft:
    """The whole of the message that is being written."""

    text: str
    reasoning: str
    tools: list[ToolUse]
    working: bool
    """Whether a tool is running, which is all that a client without `showToolCalls` says."""
    model: ModelStatus | None
    """Set while the built-in model downloads or loads."""


@dataclass(frozen=True)
class _Seen:
    epoch: int = -1
    sequence: int = 0
    client_revision: int = 0
    lease: str | None = None
    status: TurnStatus | None = None
    offer_id: str | None = None
    team: WithTeam | None = None


async def follow(session_id: str) -> AsyncGenerator[Change | Draft, None]:
    """Starts with the whole history, and raises `NotAuthenticated` when the session ends.

    A slow reader skips drafts. Close it (`contextlib.aclosing`) when the page goes.
    """
    opened = await sessions.by_id(session_id)
    client, expires_at = opened.client, opened.session.expires_at
    seen, stale, draft = _Seen(), True, None
    with live.subscribe(opened.session.topic, chat_clients.topic(client.id)) as subscription:
        while True:
            if stale:
                change, current, expires_at = await _read(session_id, seen)
                if current != seen:
                    seen, client = current, change.client
                    yield change
                    if seen.status == TurnStatus.RUNNING:
                        runner.nudge(session_id, "resend")
            running = seen.status == TurnStatus.RUNNING
            if draft and running and (draft["lease"], draft["after"]) == (seen.lease, seen.sequence):
                yield _draft(draft, client)
            until_expiry = max(1, (expires_at - now()).total_seconds())
            expects_news = running or seen.offer_id or seen.team
            events = await subscription.take(_RECHECK_SECONDS if expects_news else until_expiry)
            draft = next((event for event in reversed(events) if event["type"] == "draft"), None)
            stale = not events or any(event["type"] != "draft" for event in events)
            stale = stale or (draft is not None and draft["lease"] != seen.lease)


@reads
def _read(db: Db, session_id: str, seen: _Seen) -> tuple[Change, _Seen, datetime]:
    opened = sessions.by_id.within(db, session_id)
    session, client = opened.session, opened.client
    turn = records.get(db, Turn, session.turn_id) if session.turn_id else None
    status = TurnStatus(turn.status) if turn else None
    replace = (session.epoch, client.revision) != (seen.epoch, seen.client_revision)
    rows = history.rows.within(db, session_id, 0 if replace else seen.sequence)
    waiting = page_calls.of(db, session) if status == TurnStatus.AWAITING_TOOLS else None
    handoff = handoffs.of(db, session_id)
    team = WithTeam(HandoffStatus(handoff.status), handoff.member_name, handoff.email) if handoff else None
    is_held = team is not None and team.status == HandoffStatus.HELD
    change = Change(
        client=client,
        replace=replace,
        messages=[said for index in range(len(rows)) if (said := _said(rows, index, client))],
        status=status,
        error_code=turn.error_code if turn else None,
        is_full=session.message_count >= client.limits.max_messages and not is_held,
        awaits_page=waiting is not None,
        call=waiting and page_calls.offered(waiting),
        team=team,
    )
    current = _Seen(
        session.epoch,
        session.last_sequence,
        client.revision,
        turn.lease if turn else None,
        status,
        waiting and waiting.offer_id,
        team,
    )
    return change, current, session.expires_at


def _said(rows: list[SessionMessage], index: int, client: ChatClient) -> Said | None:
    row = rows[index]
    if row.role not in (*history.COUNTED_ROLES, history.NOTICE):
        return None
    message, detailed = row.message, client.parameters.show_tool_calls
    said = Said(
        id=row.id,
        role=row.role,
        text=message.text,
        files=[attached(part) for part in message.parts if part.type != "text"],
        sources=message.sources or [],
        reasoning=(message.reasoning or "") if detailed else "",
        tools=_tool_uses(message, rows[index + 1 :]) if detailed and message.tool_calls else [],
        ending=row.ending or message.cut_by,
        client_key=row.client_key,
        tokens=row.tokens if client.parameters.debug else 0,
        author=row.author or "",
        created_at=row.created_at,
    )
    return said if said.text or said.files or said.tools else None


def _tool_uses(message: Message, later: list[SessionMessage]) -> list[ToolUse]:
    # Only this step's results, since some providers use the same call ids in every step.
    results = (row.message for row in takewhile(lambda row: row.role == "tool", later))
    outcomes: dict[str | None, Outcome] = {result.tool_call_id: result.status for result in results}
    return [ToolUse.of(call.function.name, outcomes.get(call.id)) for call in message.tool_calls or ()]


def attached(part: Part) -> Attached:
    file = part.file or {}
    name, size = str(file.get("filename") or ""), file.get("size")
    if not isinstance(size, int):
        return Attached("", name, "", 0)
    return Attached(str(file.get("file_id") or ""), name, str(file.get("kind")), size)


def _draft(event: live.Event, client: ChatClient) -> Draft:
    detailed = client.parameters.show_tool_calls
    tools = [ToolUse.of(*use) for use in event["tools"]]
    return Draft(
        text=event["text"],
        reasoning=event["reasoning"] if detailed else "",
        tools=tools if detailed else [],
        working=any(not use.done for use in tools),
        model=event["model"] and ModelStatus(**event["model"]),
    )
