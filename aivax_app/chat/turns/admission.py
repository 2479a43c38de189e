"""Decides, in one transaction, whether a turn may begin, and stores its messages if so."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from sqlmodel import col, select

from aivax_app.chat.approvals import approvals
from aivax_app.chat.clients import chat_clients, demo_orders, limits
from aivax_app.chat.handoffs import handoff_tool, handoffs
from aivax_app.chat.leads import lead_tools
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.rich_replies import reply_tools
from aivax_app.chat.sessions import history, session_context, sessions
from aivax_app.chat.tables import (
    ALLOWED,
    ApprovalStatus,
    ChatClient,
    ChatSession,
    Handoff,
    HandoffStatus,
    SessionMessage,
    Turn,
    TurnStatus,
)
from aivax_app.chat.turns import leases
from aivax_app.chat.turns.prompt import Decision, Prompt, Result
from aivax_app.core import load
from aivax_app.core.errors import Conflict, WorkerStopped
from aivax_app.core.messages import Message, Usage
from aivax_app.gateway.context import setup
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.guardrails.settings import Guardrails
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.tools.tool import ServerTool
from aivax_app.store import prepared
from aivax_app.store.columns import now
from aivax_app.store.database import Db, writes
from aivax_app.transcripts import recorder

_UNFINISHED = (TurnStatus.FAILED, TurnStatus.INTERRUPTED)


class Replaced(NamedTuple):
    """A finished answer that is being reworded. It stays in the history until the new one is finished."""

    id: str
    sequence: int


@dataclass(frozen=True)
class Admitted:
    """A turn that holds its lease and is ready to run."""

    session: ChatSession
    client: ChatClient
    turn: Turn
    subject: recorder.Subject
    inference: Inference
    """Its `messages` are only those that are not in the history."""
    parent_id: str | None
    stored: int
    """How many messages this admission added to the history."""
    tab: str
    replaces: Replaced | None = None
    decided: Message | None = None
    """After a decision, the call's result as it stands in the history. Its id is the approval's."""
    is_unasked: bool = False
    """Whether it answers no message of the user's, and so may say nothing."""


class Answered(Result):
    """No turn runs: the same prompt was answered before, or a person has the conversation."""


class Unredacted(Exception):
    """Redact the prompt and admit it again. Searching a long text would hold the transaction for seconds."""

    def __init__(self, rules: Guardrails) -> None:
        self.rules = rules


@writes
def admit(db: Db, session_id: str, prompt: Prompt, place: load.Place | None = None) -> Admitted | Answered:
    admission = _Admission(db, session_id, prompt, place)
    duplicate = admission.duplicate()
    handoff = handoffs.of(db, session_id)
    if handoff and prompt.commit and not duplicate and any(one.role == "user" for one in prompt.messages):
        handoffs.call_attention(handoff)
    if handoff and handoff.status == HandoffStatus.HELD:
        if not duplicate:
            admission.store_for_person(handoff)
        return Answered([], Usage(), held_by=handoff.member_name)
    if duplicate and (answered := admission.earlier_answer(duplicate)):
        return answered
    if prompt.decision:
        return admission.decided_turn(prompt.decision)
    if prompt.resumes:
        return admission.resumed_turn()
    limits.check_daily_tokens(db, admission.client)
    if prompt.occasion:
        return admission.unasked_turn()
    if duplicate or not prompt.messages or admission.repeats_failed_turn():
        return admission.retried_turn()
    admitted = admission.new_turn()
    prepared.flush_last(db, ChatSession, Turn, SessionMessage)
    return admitted


class _Admission:
    """Locks the session and makes the checks that every prompt must pass. Its methods are `admit`'s cases."""

    def __init__(self, db: Db, session_id: str, prompt: Prompt, place: load.Place | None) -> None:
        self.db, self.prompt = db, prompt
        self.session = sessions.locked_active(db, session_id)
        self.client = prepared.get_one(db, ChatClient, self.session.client_id)
        if not prompt.resumes:
            chat_clients.expect_running(self.client)
        if place:
            place.expect_room_for(self.client.gateway_id)
        gateway = prepared.get_one(db, Gateway, self.client.gateway_id)
        if (rules := gateway.parameters.guardrails).redact and prompt.messages and not prompt.is_redacted:
            self._check_lengths()
            raise Unredacted(rules)
        self.inference = _inference(gateway, self.client, self.session, prompt)
        setup.check_tool_names(self.inference)
        leases.expect_idle(db, self.session)
        self.subject = sessions.log_subject(db, self.session, logged=prompt.allow_logging)

    def duplicate(self) -> SessionMessage | None:
        """The stored message with this prompt's key, if the prompt was sent before."""
        key = None if self.prompt.decision else self.prompt.client_key
        stored = history.with_key(self.db, self.session.id, key) if key else None
        if stored and _as_sent([stored.message]) != _as_sent(self.prompt.messages[-1:]):
            raise Conflict("This Idempotency-Key was already used for a different prompt.")
        return stored

    def store_for_person(self, handoff: Handoff) -> None:
        db, session, prompt = self.db, self.session, self.prompt
        if not prompt.messages or prompt.resumes:
            raise Conflict("A person has this conversation, so the assistant does not answer.", code="held")
        if not prompt.commit:
            return
        self._check_lengths()
        added = history.continuation(history.open_calls(db, session.id), prompt.messages, may_end_open=False)
        limits.count_held_message(db, self.client, session)
        recorder.append.within(db, self.subject, recorder.chained(added, history.last_id(db, session.id)))
        history.append(db, session, added, logged=self.subject.logged)[-1].client_key = prompt.client_key
        handoff.deadline = min(handoff.deadline, now() + handoffs.PATIENCE)
        handoffs.keep_alive(session)
        sessions.announce(db, session)

    def earlier_answer(self, sent: SessionMessage) -> Answered | None:
        """None if `sent` is the last prompt and has no answer yet."""
        db, session = self.db, self.session
        turn = db.get(Turn, sent.turn_id) if sent.turn_id else None
        if session.turn_id is None and history.last_id(db, session.id) == sent.id:
            return None
        if turn and turn.status in _UNFINISHED:
            if turn.id == session.turn_id:
                return None
            raise Conflict(
                "This prompt got no answer, and the conversation has moved on. Send it as a new one."
            )
        messages = self._messages_of(
            sent.turn_id, col(SessionMessage.generated), SessionMessage.sequence > sent.sequence
        )
        return self._answered(turn, messages)

    def decided_turn(self, decision: Decision) -> Admitted | Answered:
        db, session = self.db, self.session
        approval = approvals.get(db, session, decision.approval_id)
        if approval.status != ApprovalStatus.PENDING:
            is_same = approval.status in (ALLOWED if decision.allows else [ApprovalStatus.DECLINED])
            if is_same and (result := approvals.result_of(db, approval)) and result.generated:
                return self._repeated_decision(result)
            raise approvals.Closed(f"This approval is no longer pending. Its status is {approval.status}.")
        session.expires_at = max(session.expires_at, now() + timedelta(seconds=session.extension))
        turn = Turn(session_id=session.id, logged=self.subject.logged)
        approved = approvals.allow(db, session, approval, turn) if decision.allows else None
        if approved is None:
            approvals.decline(db, session, approval, turn)
        result = approvals.result_of(db, approval)
        assert result
        result.client_key = self.prompt.client_key
        admitted = self._leased(turn, [], result.id)
        inference = replace(admitted.inference, approved=approved)
        return replace(admitted, inference=inference, decided=result.message)

    def _repeated_decision(self, result: SessionMessage) -> Admitted | Answered:
        """Gives the same answer or, if that failed, tries again from the call's result."""
        turn = self.db.get_one(Turn, result.turn_id)
        if turn is self._unfinished_turn():
            result.client_key = self.prompt.client_key or result.client_key
            return replace(self.retried_turn(), decided=result.message)
        return self._answered(turn, self._messages_of(turn.id, col(SessionMessage.generated)))

    def _answered(self, turn: Turn | None, messages: list[Message]) -> Answered:
        spent = turn and Usage(prompt_tokens=turn.prompt_tokens, completion_tokens=turn.completion_tokens)
        asked = approvals.among.within(self.db, self.session.id, messages)
        return Answered(messages, spent or Usage(), approvals=asked)

    def resumed_turn(self) -> Admitted:
        waiting = page_calls.of(self.db, self.session)
        if not waiting or waiting.offer_id != self.prompt.resumes:
            raise Conflict("The turn no longer waits for these results.")
        return self.new_turn()

    def repeats_failed_turn(self) -> bool:
        """A caller with no key retries by sending the same messages again, and they are already stored."""
        prompt = self.prompt
        if prompt.client_key or not prompt.commit or not (turn := self._unfinished_turn()):
            return False
        stored = self._messages_of(turn.id, ~col(SessionMessage.generated))
        return _as_sent(stored[-len(prompt.messages) :]) == _as_sent(prompt.messages)

    def retried_turn(self) -> Admitted:
        """After a failure, or with `rewords`, it continues from the last tool result: no tool runs twice."""
        db, session, rewords = self.db, self.session, self.prompt.rewords
        turn = self._unfinished_turn()
        if turn is None or turn.error_code == WorkerStopped.code:
            turn = self._turn_of_last_question()
            limits.count_message(db, self.client, session)
        elif turn.completion_tokens:
            # A failure that produced no output does not count against the visitor's limits.
            limits.count_message(db, self.client, session)
        end, replaces = history.last(db, session.id), None
        if end and end.role == "assistant":
            if not (end.ending or end.message.tool_calls):
                replaces = Replaced(end.id, end.sequence) if end.generated or rewords else None
            elif end.ending or rewords:
                history.drop_after(db, session, end.sequence - 1)
        turn.prompt_tokens = turn.completion_tokens = 0
        recorder.append.within(db, self.subject, [recorder.Entry("event", text="retry")])
        earlier = [SessionMessage.sequence < replaces.sequence] if replaces else []
        parent = history.last(db, session.id, *earlier)
        return self._leased(turn, [], parent and parent.id, replaces)

    def new_turn(self) -> Admitted:
        db, session, prompt = self.db, self.session, self.prompt
        self._check_lengths()
        if prompt.commit and prompt.messages[0].role != "tool":
            page_calls.cancel(db, session)
        if waiting := history.open_calls(db, session.id):
            approvals.make_way(db, session, prompt.messages, commit=prompt.commit)
            waiting = history.open_calls(db, session.id)
        added = history.continuation(waiting, prompt.messages, may_end_open=False)
        limits.check_room(self.client, session, sum(one.role in history.COUNTED_ROLES for one in added))
        # Read before anything changes, so that all the changes go in one flush.
        parent_id = history.last_id(db, session.id)
        # Tool results continue a message that was counted. Uncommitted ones can repeat, so they count.
        if not prompt.commit or any(message.role != "tool" for message in prompt.messages):
            limits.count_message(db, self.client, session)
        session.expires_at = max(session.expires_at, now() + timedelta(seconds=session.extension))
        details = {} if prompt.commit else {"uncommitted": True}
        recorder.append.within(db, self.subject, recorder.chained(added, parent_id, **details))
        turn = Turn(session_id=session.id, commits=prompt.commit)
        if prompt.commit:
            rows = history.append(db, session, added, logged=self.subject.logged, turn_id=turn.id)
            rows[-1].client_key = prompt.client_key
        return self._leased(turn, added, added[-1].id)

    def unasked_turn(self) -> Admitted:
        db, session, prompt = self.db, self.session, self.prompt
        limits.check_room(self.client, session, 1)
        recorder.append.within(db, self.subject, [recorder.Entry("event", text=prompt.occasion)])
        parent_id = history.last_id(db, session.id)
        admitted = self._leased(Turn(session_id=session.id, commits=False), prompt.messages, parent_id)
        # There is no question, so "the sources do not tell" would be no use to the user.
        inference = replace(
            admitted.inference, overrides=admitted.inference.overrides | {"knowledge_only": False}
        )
        return replace(admitted, inference=inference, is_unasked=True)

    def _leased(
        self, turn: Turn, added: list[Message], parent_id: str | None, replaces: Replaced | None = None
    ) -> Admitted:
        db, session, tab = self.db, self.session, self.prompt.tab
        turn.logged = self.subject.logged
        leases.take(db, turn)
        if turn.commits:
            with db.no_autoflush:
                page_calls.forget(db, session.id)
            session.turn_id = turn.id
            sessions.announce(db, session)
        overrides = dict(self.inference.overrides)
        if replaces:
            overrides["max_tool_rounds"] = 0
        elif self.prompt.decision or (tab and not any(message.role == "user" for message in added)):
            # Decisions and a page's results are not rate limited, so one answer's steps share its rounds.
            used = history.steps_since_question(db, session.id)
            overrides["max_tool_rounds"] = max(0, self.inference.parameters.max_tool_rounds - used)
        inference = replace(self.inference, messages=[] if turn.commits else added, overrides=overrides)
        stored = len(added) if turn.commits else 0
        return Admitted(session, self.client, turn, self.subject, inference, parent_id, stored, tab, replaces)

    def _check_lengths(self) -> None:
        # A redacted prompt was checked as it was typed. A placeholder can be longer than what it stands for.
        for message in self.prompt.messages:
            if message.role == "user" and not self.prompt.is_redacted:
                limits.check_length(message.text, self.client.limits.max_message_length)

    def _unfinished_turn(self) -> Turn | None:
        turn = self.db.get(Turn, self.session.turn_id) if self.session.turn_id else None
        return turn if turn and turn.status in _UNFINISHED else None

    def _turn_of_last_question(self) -> Turn:
        """Also drops the question's answer, unless that is to be reworded."""
        db, session = self.db, self.session
        asked = history.last(db, session.id, SessionMessage.role == "user")
        if asked is None:
            raise Conflict("There is no message to answer again.", code="nothing_to_retry")
        approvals.withdraw(db, session)
        if self.prompt.rewords:
            history.expect_no_staff_reply(db, session, asked)
            page_calls.cancel(db, session)
        else:
            history.drop_answer(db, session, asked)
        return (db.get(Turn, asked.turn_id) if asked.turn_id else None) or Turn(session_id=session.id)

    def _messages_of(self, turn_id: str | None, *conditions: Any) -> list[Message]:
        query = select(SessionMessage).filter_by(session_id=self.session.id, turn_id=turn_id)
        rows = self.db.exec(query.where(*conditions).order_by(col(SessionMessage.sequence)))
        return [row.message for row in rows]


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
        load_context=partial(
            session_context.load, session, prompt.instructions, client.parameters.office_hours
        ),
        disposable=prompt.context,
        tools=prompt.tools,
        server_tools=[*_server_tools(client, session, prompt), *prompt.server_tools],
        runs_gateway_tools=prompt.runs_gateway_tools,
        options=prompt.options,
        overrides=prompt.overrides,
        language=client.parameters.language_code,
        offers_person=client.parameters.allow_handoff_tool or client.parameters.allow_handoff_request,
        can_take_back=prompt.can_take_back,
        can_approve=prompt.commit,
    )


def _server_tools(client: ChatClient, session: ChatSession, prompt: Prompt) -> list[ServerTool]:
    if prompt.occasion:
        return []
    own = demo_orders.with_cards(client.parameters, session.caller_metadata)
    if not prompt.commit:
        return reply_tools.tools(own)
    handoff = [handoff_tool.tool(session)] if own.allow_handoff_tool else []
    return [*handoff, *reply_tools.tools(own), *lead_tools.tools(own, session)]


def _as_sent(messages: list[Message]) -> list[dict[str, Any]]:
    return [message.model_dump(exclude={"id", "outcome"}) for message in messages]
