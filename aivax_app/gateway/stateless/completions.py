"""Runs and logs one request to the OpenAI-compatible endpoint, which has no session."""

import asyncio
import logging
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol

from sqlalchemy.exc import OperationalError
from sqlmodel import col, select

from aivax_app.core import background
from aivax_app.core.errors import AivaxError, DiskFull, Unavailable
from aivax_app.core.messages import Message, Tool, ToolCall
from aivax_app.core.wire import invalid_field
from aivax_app.gateway import gateways, pipeline
from aivax_app.gateway.answer import Answer
from aivax_app.gateway.context import vision
from aivax_app.gateway.context.resolver_settings import MultimodalResolver, Preprocess
from aivax_app.gateway.events import Event, Listener
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.guardrails import redaction
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.stateless import carried_state, hidden_steps, history_marks
from aivax_app.gateway.structured_output import NoValidJson
from aivax_app.gateway.tools.builtin_settings import BuiltinTools, SentinelOptions, with_request
from aivax_app.knowledge.filters.fields import scope_of
from aivax_app.monitoring import alerts
from aivax_app.people import people
from aivax_app.store.columns import new_id
from aivax_app.store.database import Db, lock_name, reads, writes
from aivax_app.store.outages import is_disk_full, outlasting
from aivax_app.transcripts import recorder
from aivax_app.transcripts.recorder import Entry

logger = logging.getLogger(__name__)

STEP_SEPARATOR = "\n\n"

_ROOM_WAIT_SECONDS = 86_400
_waiting_for_room: set[str] = set()
"""The ids of completions that cannot be logged until the disk has room."""

_ORIGIN = "ChatCompletionsApi"
WITHOUT_SERVER_TOOLS = {
    "actions": [],
    "mcp_sources": [],
    "protocol_functions": [],
    "protocol_function_sources": [],
    "sentinel_options": SentinelOptions(),
    "skills": [],
    "hide_tools_without_skill": False,
}


class Keeper(Protocol):
    """Keeps turns for a caller who does not send the history. `audience` is the key of `Recalled`."""

    def hidden_steps(self, audience: str) -> dict[str | None, list[Message]]:
        """By the id of the reply that they replace."""
        ...

    def keep(self, db: Db, completion: "Completion", conversation_id: str, audience: str) -> None:
        """Runs in the transaction that logs the turn, and only if it is logged."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[Message]
    api_key_id: str
    is_public: bool
    token: str | None = None
    user: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    tools: list[Tool] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    builtin_tools: BuiltinTools | None = None
    resolver: MultimodalResolver | None = None
    preprocess: Preprocess = field(default_factory=list)
    explains_tools: bool | None = None
    in_blocks: bool = False
    """Whether the reply is written as `textual_blocks`."""
    time_zone: str | None = None
    allow_logging: bool = True
    response_schema: dict[str, Any] | None = None
    json_only: bool = False
    """The reply can hold nothing but the JSON, so any other ending is a failure."""
    names_stop: bool = False
    gateways: list[str] | None = None
    """The ids of the gateways that the key is limited to, if it is."""
    keeper: Keeper | None = None

    @property
    def scope(self) -> str:
        """Private keys share conversation tokens, so that a key can be rotated in mid-conversation."""
        if self.is_public:
            return f"public:{self.api_key_id}"
        # By sending its token, a key limited to gateways could otherwise take over another's conversation.
        return "api" if self.gateways is None else f"api:{history_marks.digest(*sorted(self.gateways))}"


@dataclass(frozen=True)
class _Opening:
    gateway: Gateway
    token: str
    history: list[Message]
    """Without system messages: callers rewrite those at will, and the log has them in each step's context."""
    marks: list[history_marks.Mark]
    recalled: hidden_steps.Recalled


async def prepare(request: Request) -> "Completion":
    gateway = await gateways.for_key(request.model, request.gateways)
    if _waiting_for_room and request.allow_logging and gateway.parameters.allow_logging:
        # Refused now, before the model is paid and before a stream's status is sent.
        raise DiskFull
    if request.resolver:
        own = gateway.parameters
        request.resolver.check("multimodal_resolver", own, await vision.vision_gateway(own))
    token = request.token or new_id()
    for message in request.messages:
        carried_state.unpack(message)
    if (rules := gateway.parameters.guardrails).redact:
        request = replace(request, messages=await redaction.on_a_thread(rules, request.messages))
    history = [message for message in request.messages if not message.is_system]
    marks = history_marks.marks(history)
    opening = _Opening(gateway, token, history, marks, _no_steps(request, gateway, token, None))
    if request.user or request.token:
        opening = await _recall(request, opening)
    if request.user and opening.recalled.person_id is None:
        person = await people.identify(people.API_NAMESPACE, request.user)
        opening = replace(opening, recalled=_no_steps(request, gateway, token, person.id))
    if request.keeper and (kept := request.keeper.hidden_steps(opening.recalled.key)):
        opening.recalled.restored |= {at: kept[one.id] for at, one in enumerate(history) if one.id in kept}
    completion = Completion(request, opening)
    if request.in_blocks and not completion.wants_prose:
        raise invalid_field("rendering_mode", "An answer in textual_blocks cannot be JSON. Leave one out.")
    return completion


def _no_steps(request: Request, gateway: Gateway, token: str, person_id: str | None) -> hidden_steps.Recalled:
    """Hidden steps hold passages, so callers whom a filter tells apart do not share them with a token."""
    allowed = scope_of(gateway.parameters.knowledge_filter, gateway.id, request.user, request.metadata)
    scope = f"{request.scope}:{sorted(allowed.audience.items())}" if allowed else request.scope
    return hidden_steps.nothing_yet(scope, token, person_id)


@reads
def _recall(db: Db, request: Request, opening: _Opening) -> _Opening:
    person_id = request.user and db.scalar(
        select(col(people.Alias.person_id)).filter_by(
            namespace=people.API_NAMESPACE, external_id=request.user
        )
    )
    marks, recalled = opening.marks, _no_steps(request, opening.gateway, opening.token, person_id)
    if request.token and (person_id or not request.user):
        recalled = hidden_steps.recall(db, recalled, opening.history, marks)
    if recalled.anchor:
        marks = history_marks.anchored(marks, *recalled.anchor)
    return replace(opening, marks=marks, recalled=recalled)


def _overrides(request: Request, gateway: Gateway) -> dict[str, Any]:
    if request.is_public:
        return WITHOUT_SERVER_TOOLS
    asked = {
        "time_zone": request.time_zone,
        "tool_invocation_explanations": request.explains_tools,
        "multimodal_resolver_parameters": _resolver(request, gateway),
    }
    given = {name: value for name, value in asked.items() if value is not None}
    overrides = with_request(gateway.parameters, request.builtin_tools) | given
    if request.gateways is not None:
        options = overrides.get("builtin_functions_options", gateway.parameters.builtin_functions_options)
        overrides["builtin_functions_options"] = options.model_copy(update={"allow_shared_memory": False})
    return overrides


def _resolver(request: Request, gateway: Gateway) -> MultimodalResolver | None:
    own = gateway.parameters.multimodal_resolver_parameters
    if request.resolver and request.resolver.engines:
        return own.with_engines(request.resolver.engines)
    return own.with_preprocess(request.preprocess) if request.preprocess else None


class Completion:
    def __init__(self, request: Request, opening: _Opening) -> None:
        self.id = f"aivx_{new_id().replace('-', '')}"
        self.request = request
        self.token = opening.token
        self.gateway_id = opening.gateway.id
        self.parameters = opening.gateway.parameters
        self.answer = Answer()
        self.error: AivaxError | None = None
        self._opening = opening
        self._overrides = _overrides(request, opening.gateway)
        self._stopped = False
        self.is_logged = request.allow_logging and opening.gateway.parameters.allow_logging

    @cached_property
    def reply(self) -> Message:
        """All that the caller is given, as one message, once the run has ended."""
        steps = self.answer.steps
        return Message(
            role="assistant",
            id=self.id,
            content=STEP_SEPARATOR.join(filter(None, (step.text for step in steps))) or None,
            reasoning=STEP_SEPARATOR.join(filter(None, (step.reasoning for step in steps))) or None,
            tool_calls=None if self.error else self._client_calls() or None,
            sources=self.answer.sources,
        )

    def _client_calls(self) -> list[ToolCall]:
        calls = self.answer.client_calls
        answered = self.answer.steps[-1].answered if calls else None
        return carried_state.packed(calls, answered.message.provider_state) if answered else calls

    @property
    def finish_reason(self) -> str:
        if self.answer.client_calls:
            return "tool_calls"
        answered = self.answer.steps[-1].answered
        reason = answered.finish_reason if answered else "stop"
        return reason if reason in ("length", "content_filter") else "stop"

    @property
    def wants_prose(self) -> bool:
        return self._inference(is_followed=True).wants_prose

    @property
    def ran_tools(self) -> bool:
        return any(step.tools for step in self.answer.steps)

    async def run(self, listener: Listener | None = None) -> None:
        """Leaves a failure in `error`. Cancelling it hangs up on the provider, and saves what was said."""
        try:
            inference = self._inference(is_followed=listener is not None)
            with alerts.watching(inference.gateway.id, inference.gateway.name):
                await pipeline.run(inference, partial(self._on_event, listener))
            if self.request.json_only and (reason := self.finish_reason) != "stop":
                raise NoValidJson(f"There is no JSON for json_only, since the answer ended in {reason}.")
        except asyncio.CancelledError as cancellation:
            self._stopped = background.SHUTDOWN not in cancellation.args
            self.error = (
                AivaxError("The connection closed before the answer ended.", code="disconnected")
                if self._stopped
                else Unavailable("The server stopped during this answer.", code="interrupted")
            )
        except AivaxError as error:
            self.error = error
            logger.warning("Completion %s failed: %s", self.id, getattr(error, "cause", error))
        except Exception:
            self.error = AivaxError("Something went wrong on the server.")
            logger.exception("Completion %s failed", self.id)
        if self.is_logged or self.request.token or self.ran_tools:
            # Wait for the save, so that the caller's next request finds it.
            await asyncio.wait([background.spawn(self._keep())])

    async def _on_event(self, listener: Listener | None, event: Event) -> None:
        self.answer.apply(event)
        if listener:
            listener(event)

    async def _keep(self) -> None:
        """Saves the answer. If it must be logged and cannot be, the request fails."""
        try:
            await _save(self)
        except Exception as error:
            if not self.is_logged:
                raise
            if is_disk_full(error):
                self.error = self.error or DiskFull()
                _waiting_for_room.add(self.id)
                background.spawn(self._save_when_there_is_room())
                return
            kind = Unavailable if isinstance(error, OperationalError) else AivaxError
            self.error = self.error or kind("The answer could not be stored. Try again shortly.")
            raise

    async def _save_when_there_is_room(self) -> None:
        try:
            await outlasting(lambda: _save(self), _ROOM_WAIT_SECONDS)
        finally:
            _waiting_for_room.discard(self.id)

    def _inference(self, *, is_followed: bool) -> Inference:
        request, opening = self.request, self._opening
        parameters = opening.gateway.parameters
        options = dict(request.options)
        if parameters.frequency_penalty is not None:
            options.pop("frequency_penalty", None)
        return Inference(
            gateway=opening.gateway,
            caller=Caller(_ORIGIN, self.token, opening.recalled.person_id, request.user, request.metadata),
            messages=request.messages,
            tools=request.tools,
            options=options,
            may_raise_limit=not request.is_public,
            overrides=self._overrides,
            restore=self._restore if opening.recalled.restored else None,
            can_take_back=not is_followed,
            is_followed=is_followed,
            runs_gateway_tools=not request.json_only,
            response_schema=request.response_schema,
            names_stop=request.names_stop,
        )

    async def _restore(self, messages: list[Message]) -> list[Message]:
        # Matched by object identity, since a worker may have added or removed messages.
        history, restored = self._opening.history, self._opening.recalled.restored
        steps = {id(history[position]): steps for position, steps in restored.items()}
        return [item for message in messages for item in steps.get(id(message), [message])]

    def save(self, db: Db) -> None:
        request, opening, reply = self.request, self._opening, self.reply
        mark = (
            None
            if reply.is_empty
            else history_marks.mark(reply, opening.marks[-1] if opening.marks else None)
        )
        if people.is_erased.within(db, opening.recalled.person_id):
            return
        if request.token:
            lock_name(db, f"completion:{request.scope}:{self.token}")
        if request.token or self.ran_tools:
            hidden_steps.keep(db, opening.recalled, mark, self.steps_to_restore())
        if self.is_logged:
            subject = self._subject()
            entries = self._new_history(db, subject) + self._answer_entries(mark and mark.chain)
            conversation_id = recorder.append.within(db, subject, entries)
            if request.keeper and conversation_id:
                request.keeper.keep(db, self, conversation_id, opening.recalled.key)

    def steps_to_restore(self) -> list[Message]:
        """Empty if the reply itself says it all."""
        steps = self.answer.messages()
        if not (self.ran_tools or self.reply.sources or any(step.provider_state for step in steps)):
            return []
        # Without an attempt at JSON that was repaired: only it is followed by another and called no tool.
        return [one for one in steps[:-1] if one.tool_calls or one.role == "tool"] + steps[-1:]

    def _subject(self) -> recorder.Subject:
        request, gateway = self.request, self._opening.gateway
        person_id = self._opening.recalled.person_id
        return recorder.Subject(
            # People who share a token have a record each, so that each can be erased alone.
            scope=f"{request.scope}:{person_id}" if person_id else request.scope,
            token=self.token,
            origin=_ORIGIN,
            channel="api",
            gateway_id=gateway.id,
            gateway_name=gateway.name,
            person_id=person_id,
            external_user_id=request.user,
            api_key_id=request.api_key_id,
            caller_metadata=request.metadata,
            gateway_revision=gateway.revision,
        )

    def _new_history(self, db: Db, subject: recorder.Subject) -> list[Entry]:
        ids = [mark.chain for mark in self._opening.marks]
        known = recorder.logged_length(db, subject, ids) if self.request.token else 0
        new = zip(self._opening.history[known:], ids[known:], strict=True)
        messages = [message.model_copy(update={"id": chain}) for message, chain in new]
        return recorder.chained(messages, ids[known - 1] if known else None)

    def _answer_entries(self, reply_chain: str | None) -> list[Entry]:
        parent_id = self._opening.marks[-1].chain if self._opening.marks else None
        entries: list[Entry] = []
        for step in self.answer.steps:
            entries += step.log_entries(parent_id, requestId=self.id)
            if entries and (last := entries[-1].message):
                parent_id = last.id
        if reply_chain and entries and (last := entries[-1].message):
            # The last entry takes the reply's chain id, which the caller's next message has as its parent.
            entries[-1] = replace(entries[-1], message=last.model_copy(update={"id": reply_chain}))
            parent_id = reply_chain
        if self.error:
            ending = self.answer.error_entry(self.error, parent_id)
            entries.append(replace(ending, kind="event") if self._stopped else ending)
        elif self.answer.steps and not self.answer.steps[-1].messages():
            silence = AivaxError(f"The model's answer was empty ({self.finish_reason}).", code="empty")
            entries.append(self.answer.error_entry(silence, parent_id))
        return entries


@writes
def _save(db: Db, completion: Completion) -> None:
    completion.save(db)
