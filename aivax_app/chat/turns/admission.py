"""Decides, in one transaction, whether a turn may begin, and stores its messages if so."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from sqlmodel import col, select

from aivax_app.chat.clients import chat_clients, limits
from aivax_app.chat.handoffs import handoff_tool, handoffs
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.sessions import history, session_context, sessions
from aivax_app.chat.tables import ChatClient, ChatSession, Handoff, SessionMessage, Turn, TurnStatus
from aivax_app.chat.turns import leases
from aivax_app.core import load
from aivax_app.core.errors import Conflict, WorkerStopped
from aivax_app.core.messages import Message, Part, Tool, Usage
from aivax_app.gateway.context import setup
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.store import records
from aivax_app.store.columns import now
from aivax_app.store.database import Db, writes
from aivax_app.transcripts import recorder

_UNFINISHED = (TurnStatus.FAILED, TurnStatus.INTERRUPTED)


@dataclass(frozen=True)
class Prompt:
    """With no `messages`, it asks for the last user message to be answered again."""

    messages: list[Message] = field(default_factory=list)
    client_key: str | None = None
    """Chosen by the sender. A prompt with the same key is the same prompt, and is stored once."""
    commit: bool = True
    allow_logging: bool = True
    instructions: str = ""
    context: list[Part] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    runs_gateway_tools: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    tab: str = ""
    """The chat page that asks, if one does. Its `tools` are then run by a host page."""
    resumes: str = ""
    """The offer of page calls that `messages` are the results of."""
    rewords: bool = False
    """With no `messages`: the results of the last answer's tools stay, and no tool runs again."""
    can_take_back: bool = False
    """The turn's listener passes no words on. Without a listener, that goes without saying."""


@dataclass(frozen=True)
class Admitted:
    session: ChatSession
    client: ChatClient
    turn: Turn
    subject: recorder.Subject
    inference: Inference
    """Its `messages` are only those that the history lacks."""
    parent_id: str | None
    stored: int
    """How many messages this admission added to the history."""
    tab: str
    replaces: "Replaced | None" = None


class Replaced(NamedTuple):
    """A whole answer, which stays in the history until its new wording is whole too."""

    id: str
    sequence: int


@dataclass(frozen=True)
class Answered:
    """No turn runs: an earlier prompt with the same key was told this, or a person has the conversation."""

    messages: list[Message]
    usage: Usage
    held_by: str | None = None


@writes
def admit(db: Db, session_id: str, prompt: Prompt, place: load.Place | None = None) -> Admitted | Answered:
    session = sessions.locked_active(db, session_id)
    client = records.get_one(db, ChatClient, session.client_id)
    if not prompt.resumes:
        chat_clients.expect_running(client)
    if place:
        place.expect_room_for(client.gateway_id)
    gateway = records.get_one(db, Gateway, client.gateway_id)
    inference = _inference(gateway, client, session, prompt)
    setup.check_tool_names(inference)
    leases.expect_idle(db, session)
    subject = sessions.log_subject(db, session, logged=prompt.allow_logging)

    earlier = history.with_key(db, session.id, prompt.client_key) if prompt.client_key else None
    if earlier and _as_sent([earlier.message]) != _as_sent(prompt.messages[-1:]):
        raise Conflict("This Idempotency-Key was already used for a different prompt.")
    if handoff := handoffs.held(db, session.id):
        if not earlier:
            _store_unanswered(db, client, session, subject, handoff, prompt)
        return Answered([], Usage(), held_by=handoff.member_name)
    if earlier and (answered := _earlier_answer(db, session, earlier)):
        return answered
    if not prompt.resumes:
        limits.check_daily_tokens(db, client)
    elif not (waiting := page_calls.of(db, session)) or waiting.offer_id != prompt.resumes:
        raise Conflict("The turn no longer waits for these results.")
    if earlier or not prompt.messages or _repeats_unfinished(db, session, prompt):
        (turn, replaces), added = _reopen(db, client, session, subject, rewords=prompt.rewords), []
    else:
        replaces = None
        turn = Turn(session_id=session.id, commits=prompt.commit)
        added = _accept(db, client, session, subject, turn, prompt)
    turn.logged = subject.logged
    leases.take(db, turn)
    if turn.commits:
        with db.no_autoflush:
            page_calls.forget(db, session.id)
        session.turn_id = turn.id
        sessions.announce(db, session)
    if replaces:
        inference = replace(inference, overrides={"max_tool_rounds": 0})
    elif prompt.tab and not any(message.role == "user" for message in added):
        # Results cost the visitor no message, so all the steps of one answer share its rounds.
        left = inference.parameters.max_tool_rounds - history.steps_since_question(db, session.id)
        inference = replace(inference, overrides={"max_tool_rounds": max(0, left)})
    parent_id = added[-1].id if added else history.last_id(db, session.id)
    if replaces:
        before = history.last(db, session.id, SessionMessage.sequence < replaces.sequence)
        parent_id = before and before.id
    unsaved = [] if turn.commits else added
    return Admitted(
        session,
        client,
        turn,
        subject,
        replace(inference, messages=unsaved),
        parent_id,
        len(added) - len(unsaved),
        prompt.tab,
        replaces,
    )


def _inference(gateway: Gateway, client: ChatClient, session: ChatSession, prompt: Prompt) -> Inference:
    caller = Caller(
        origin=sessions.origin(session),
        conversation_token=session.conversation_token,
        person_id=session.person_id,
        external_user_id=session.tag,
        metadata=session.caller_metadata,
    )
    return Inference(
        gateway=gateway,
        caller=caller,
        messages=[],
        load_context=partial(session_context.load, session, prompt.instructions),
        disposable=prompt.context,
        tools=prompt.tools,
        server_tools=[handoff_tool.tool(session)]
        if client.parameters.allow_handoff_tool and prompt.commit
        else [],
        runs_gateway_tools=prompt.runs_gateway_tools,
        options=prompt.options,
        language=client.parameters.language_code,
        can_take_back=prompt.can_take_back,
    )


def _accept(
    db: Db, client: ChatClient, session: ChatSession, subject: recorder.Subject, turn: Turn, prompt: Prompt
) -> list[Message]:
    for message in prompt.messages:
        if message.role == "user":
            limits.check_length(message.text, client.limits.max_message_length)
    if prompt.commit and prompt.messages[0].role != "tool":
        page_calls.cancel(db, session)
    added = history.continuation(history.open_calls(db, session.id), prompt.messages, may_end_open=False)
    limits.check_room(client, session, sum(message.role in history.COUNTED_ROLES for message in added))
    # Read before anything changes, so that all the changes go in one flush.
    parent_id = history.last_id(db, session.id)
    # Tool results continue a message that was counted, unless they can be sent again and again.
    if not prompt.commit or any(message.role != "tool" for message in prompt.messages):
        limits.count_message(db, client, session)
    session.expires_at = max(session.expires_at, now() + timedelta(seconds=session.extension))
    details = {} if prompt.commit else {"uncommitted": True}
    recorder.append.within(db, subject, recorder.chained(added, parent_id, **details))
    if prompt.commit:
        history.append(db, session, added, turn_id=turn.id)[-1].client_key = prompt.client_key
    return added


def _store_unanswered(
    db: Db,
    client: ChatClient,
    session: ChatSession,
    subject: recorder.Subject,
    handoff: Handoff,
    prompt: Prompt,
) -> None:
    if not prompt.messages or prompt.resumes:
        raise Conflict("A person has this conversation, so the assistant does not answer.", code="held")
    if not prompt.commit:
        return
    for message in prompt.messages:
        if message.role == "user":
            limits.check_length(message.text, client.limits.max_message_length)
    added = history.continuation(history.open_calls(db, session.id), prompt.messages, may_end_open=False)
    limits.count_held_message(db, client, session)
    recorder.append.within(db, subject, recorder.chained(added, history.last_id(db, session.id)))
    history.append(db, session, added)[-1].client_key = prompt.client_key
    handoff.deadline = min(handoff.deadline, now() + handoffs.PATIENCE)
    handoffs.keep_alive(session)
    sessions.announce(db, session)


def _earlier_answer(db: Db, session: ChatSession, sent: SessionMessage) -> Answered | None:
    """None if that prompt is the last one and still lacks its answer."""
    turn = db.get(Turn, sent.turn_id) if sent.turn_id else None
    if session.turn_id is None and history.last_id(db, session.id) == sent.id:
        return None
    if turn and turn.status in _UNFINISHED:
        if turn.id == session.turn_id:
            return None
        raise Conflict("This prompt got no answer, and the conversation has moved on. Send it as a new one.")
    generated = select(SessionMessage).where(
        SessionMessage.session_id == session.id,
        SessionMessage.sequence > sent.sequence,
        SessionMessage.turn_id == sent.turn_id,
        col(SessionMessage.generated),
    )
    messages = [row.message for row in db.exec(generated.order_by(col(SessionMessage.sequence)))]
    usage = (
        Usage(prompt_tokens=turn.prompt_tokens, completion_tokens=turn.completion_tokens) if turn else Usage()
    )
    return Answered(messages, usage)


def _repeats_unfinished(db: Db, session: ChatSession, prompt: Prompt) -> bool:
    """A caller with no key answers a failure by sending the same messages, which are stored already."""
    if prompt.client_key or not prompt.commit or not session.turn_id:
        return False
    turn = db.get(Turn, session.turn_id)
    if not turn or turn.status not in _UNFINISHED:
        return False
    submitted = select(SessionMessage).where(
        SessionMessage.session_id == session.id,
        SessionMessage.turn_id == turn.id,
        ~col(SessionMessage.generated),
    )
    stored = [row.message for row in db.exec(submitted.order_by(col(SessionMessage.sequence)))]
    return _as_sent(stored[-len(prompt.messages) :]) == _as_sent(prompt.messages)


def _as_sent(messages: list[Message]) -> list[dict[str, Any]]:
    return [message.model_dump(exclude={"id", "outcome"}) for message in messages]


def _reopen(
    db: Db, client: ChatClient, session: ChatSession, subject: recorder.Subject, *, rewords: bool
) -> tuple[Turn, Replaced | None]:
    """After a failure, or with `rewords`, the turn goes on from its last tool result: no tool runs twice."""
    turn = db.get(Turn, session.turn_id) if session.turn_id else None
    is_unfinished = bool(turn and turn.status in _UNFINISHED and turn.error_code != WorkerStopped.code)
    # A failure that cost nothing is not held against the visitor.
    is_free = is_unfinished and not (turn and turn.completion_tokens)
    if not (turn and is_unfinished):
        asked = history.last(db, session.id, SessionMessage.role == "user")
        if asked is None:
            raise Conflict("There is no message to answer again.", code="nothing_to_retry")
        if rewords:
            history.expect_no_staff_reply(db, session, asked)
            page_calls.cancel(db, session)
        else:
            history.drop_answer(db, session, asked)
        turn = (db.get(Turn, asked.turn_id) if asked.turn_id else None) or Turn(session_id=session.id)
    if not is_free:
        limits.count_message(db, client, session)
    end, replaces = history.last(db, session.id), None
    if end and end.role == "assistant":
        if not (end.ending or end.message.tool_calls):
            replaces = Replaced(end.id, end.sequence) if end.generated or rewords else None
        elif end.ending or rewords:
            history.drop_after(db, session, end.sequence - 1)
    turn.prompt_tokens = turn.completion_tokens = 0
    recorder.append.within(db, subject, [recorder.Entry("event", text="retry")])
    return turn, replaces
