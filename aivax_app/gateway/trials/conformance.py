"""Checks that a gateway's provider takes what a conversation will send it.

Each check asks the model as a turn does, with the gateway's settings and its tools' definitions.
No real tool, worker or fallback runs.
"""

import asyncio
import base64
import io
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.messages import (
    MAX_TOOLS,
    Function,
    FunctionCall,
    Message,
    Part,
    Tool,
    ToolCall,
    tool_result,
)
from aivax_app.core.outbound import OWN_HOST
from aivax_app.gateway import model
from aivax_app.gateway.actions import calls as actions
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.context import retrieval
from aivax_app.gateway.events import Emit, Event, ReasoningDelta, TextDelta
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.model_step import Asking
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.tools import builtin, functions
from aivax_app.providers import connection, upstream
from aivax_app.providers.streams.assembler import Completion
from aivax_app.providers.usage import meter

SECONDS = 90
TOOL_NAME = "look_up_test_word"
_WORDS = {"first": "marigold", "second": "juniper"}
_MAX_QUOTE = 200
_TOOL = Tool(
    function=Function(
        name=TOOL_NAME,
        description="Gives the word that is kept in a box.",
        parameters={
            "type": "object",
            "properties": {"box": {"type": "string", "enum": list(_WORDS)}},
            "required": ["box"],
        },
    )
)
_ASK_FOR_ONE = f"Call {TOOL_NAME} for the first box, then tell me its word."
_ASK_FOR_TWO = f"Call {TOOL_NAME} for the first box and for the second, both at once. Then tell me the words."


class Says(StrEnum):
    """What a check can report, in English. The console translates it."""

    ANSWERED = "Connected. The model answered in {ms} ms."
    CALLED = "It called the test tool."
    READ_RESULT = "It read the tool's result and answered."
    CALLED_TWO = "It called two tools at once, and took both results."
    TOOK_CANCELLED = "It carried on after a stopped answer and a cancelled tool call."
    SAW = "It saw the test image."
    TOOK_HISTORY = "It carried on a conversation that another provider began."

    NO_CALL = "It did not call the test tool. Functions, skills and searches may not work with this model."
    OTHER_CALL = "It called a tool, but not the test tool as it was asked to."
    IGNORED_RESULT = "It took the tool's result, but did not use it in its answer."
    ONE_CALL = "It did not call two tools at once, so that was not tried."
    DID_NOT_SEE = "It took the test image, but did not name its colour."
    CUT_SHORT = "The answer was cut short. Raise “Longest answer”: reasoning counts toward it."
    TOOLS_REFUSED = "The provider refuses this model's requests when they have tools."
    LEFT_OUT = "This model does not take {setting}, so it is left out."

    IMAGE_REFUSED = "The provider refused the test image."
    EMPTY = "The model's answer was empty."
    KEY = "The provider refused the API key."
    MODEL = "The provider has no such model at this address, or this key may not use it."
    QUOTA = "The account has no credit or quota left."
    RATE = "The provider is busy, or the account is over its rate limit. Try again shortly."
    OVERFLOW = "The request is larger than the model's context."
    CONNECTION = "The provider could not be reached. Check the base address."
    SILENCE = "The provider did not answer in time."
    SETTING = "The provider refused one of the settings."
    OTHER = "The request failed."


_FAILURES = {
    "key": Says.KEY,
    "model": Says.MODEL,
    "quota": Says.QUOTA,
    "rate": Says.RATE,
    "overflow": Says.OVERFLOW,
    "connection": Says.CONNECTION,
    "silence": Says.SILENCE,
    "setting": Says.SETTING,
}


@dataclass(frozen=True)
class Step:
    verdict: Literal["ok", "warning", "FAILED"]
    says: Says
    quote: str = ""
    """The provider's or the model's own words. For staff only."""
    values: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.says.format(**self.values)} {self.quote}".strip()


def _own_actions(given: GatewayParameters) -> list[Action]:
    """Without the demo shop's, which are no reason to fail a model."""
    return [one for one in given.actions if not one.url.startswith(f"http://{OWN_HOST}/")]


def needs_tools(given: GatewayParameters) -> bool:
    own = (
        given.tools
        or _own_actions(given)
        or given.protocol_functions
        or given.sentinel_options.enabled_functions
    )
    fetched = given.mcp_sources or given.protocol_function_sources or given.skills
    return bool(own or fetched or retrieval.offers_tool(given))


def failed(failure: ProviderFailed) -> Step:
    return Step("FAILED", _FAILURES.get(failure.kind, Says.OTHER), failure.cause)


@dataclass(frozen=True, kw_only=True)
class _Unsaved(Inference):
    given: GatewayParameters

    @cached_property
    def parameters(self) -> GatewayParameters:
        return self.given


class Examination:
    """Each check adds to `steps`. Run one with `check`."""

    def __init__(self, parameters: GatewayParameters, gateway_id: str = "") -> None:
        self.steps: list[Step] = []
        self.reply = ""
        self.elapsed_ms = 0
        """How long the first answer took."""
        self._payer = meter.Payer(gateway_id=gateway_id, purpose="test")
        self._inference = _Unsaved(
            Gateway(id=gateway_id, name="", sealed_parameters=""),
            # Only a known person is offered the memory and the calendar.
            Caller("WebChatClient", "", person_id="test", external_user_id="test"),
            [],
            given=parameters.model_copy(update={"fallback_gateway_id": None}),
        )

    async def check(self, check: Callable[["Examination"], Awaitable[None]]) -> None:
        try:
            with meter.charging(self._payer):
                await check(self)
        except ProviderFailed as failure:
            self.steps.append(failed(failure))
        except TimeoutError:
            self.steps.append(Step("FAILED", Says.SILENCE))

    async def plain_answer(self) -> None:
        self._first_answer(await self._ask([_user("Say hello.")], with_tools=False))

    async def tool_round(self) -> None:
        question = [_user(_ASK_FOR_ONE)]
        try:
            first = await self._ask(question)
        except ProviderFailed as failure:
            if failure.provider_status not in (400, 404, 422, 500) or failure.kind in ("key", "overflow"):
                raise
            # If this fails too, the tools were not the cause.
            await self.plain_answer()
            self.steps.append(
                Step(
                    "FAILED" if needs_tools(self._inference.parameters) else "warning",
                    Says.TOOLS_REFUSED,
                    failure.cause,
                )
            )
            return
        if not self._first_answer(first):
            return
        if not first.message.tool_calls:
            self._note("warning", Says.CUT_SHORT if first.finish_reason == "length" else Says.NO_CALL, first)
            return
        as_asked = any(_box(call) for call in first.message.tool_calls)
        self.steps.append(Step("ok", Says.CALLED) if as_asked else Step("warning", Says.OTHER_CALL))
        last = await self._ask(_with_results(question, first))
        self.reply = last.message.text
        if any(word in self.reply.lower() for word in _WORDS.values()):
            self._note("ok", Says.READ_RESULT, last)
        elif as_asked:
            self._note(
                "warning", Says.CUT_SHORT if last.finish_reason == "length" else Says.IGNORED_RESULT, last
            )

    async def parallel_calls(self) -> None:
        question = [_user(_ASK_FOR_TWO)]
        first = await self._ask(question)
        if len(first.message.tool_calls or []) < 2:
            self.steps.append(Step("warning", Says.ONE_CALL))
        else:
            self._expect_answer(await self._ask(_with_results(question, first)), Says.CALLED_TWO)

    async def cancelled_call(self) -> None:
        """Hangs up on an answer, then sends the history that a visitor's Stop leaves during a tool call."""
        spoke = asyncio.Event()

        async def listen(event: Event) -> None:
            if isinstance(event, TextDelta | ReasoningDelta):
                spoke.set()

        answer = asyncio.create_task(self._ask([_user("Count from 1 to 200.")], listen, with_tools=False))
        answer.add_done_callback(lambda _: spoke.set())
        try:
            await spoke.wait()
        finally:
            answer.cancel()
            await asyncio.wait([answer])
        if not answer.cancelled():
            answer.result()
        question = [_user(_ASK_FOR_ONE)]
        asked = (await self._ask(question)).message
        asked = asked if asked.tool_calls else _foreign_call()
        results = [tool_result(call, "The call was cancelled.") for call in asked.tool_calls or []]
        history = [*question, asked, *results, _user("Never mind. Say hello.")]
        self._expect_answer(await self._ask(history), Says.TOOK_CANCELLED)

    async def image(self) -> None:
        picture = Part(type="image_url", image_url={"url": await asyncio.to_thread(_red_square)})
        question = Message(role="user", content=[Part.of("Name this image's colour in English."), picture])
        try:
            answer = await self._ask([question], with_tools=False)
        except ProviderFailed as failure:
            if failure.kind != "other":
                raise
            self.steps.append(Step("FAILED", Says.IMAGE_REFUSED, failure.cause))
            return
        if re.search(r"\bred\b", answer.message.text, re.IGNORECASE):
            self._note("ok", Says.SAW, answer)
        else:
            self._note("warning", Says.DID_NOT_SEE, answer)

    async def foreign_history(self) -> None:
        asked = _foreign_call()
        history = [
            _user(_ASK_FOR_ONE),
            asked,
            *(tool_result(call, _WORDS["first"]) for call in asked.tool_calls or []),
            Message(role="assistant", content=f"The word is {_WORDS['first']}.", reasoning="I have it."),
            _user("Say that word again."),
        ]
        self._expect_answer(await self._ask(history), Says.TOOK_HISTORY)

    async def _ask(
        self, messages: list[Message], emit: Emit = upstream.ignore, *, with_tools: bool = True
    ) -> Completion:
        # Outside the timeout, since the built-in model may have to be downloaded first.
        target = await model.reach(self._inference.parameters)
        offered = [*await self._own_tools(), _TOOL][-MAX_TOOLS:] if with_tools else []
        tools = {tool.function.name: tool.to_wire() for tool in offered}
        await connection.load()
        started = time.monotonic()
        async with asyncio.timeout(SECONDS):
            answer = await Asking(self._inference, target, emit).ask([], [], messages, [*tools.values()], [])
        self.elapsed_ms = self.elapsed_ms or max(1, round((time.monotonic() - started) * 1000))
        return answer

    async def _own_tools(self) -> list[Tool]:
        """The gateway's tools whose definitions need no fetch."""
        given = self._inference.parameters
        built_in = (await builtin.contribute(self._inference)).tools
        served = [
            *map(actions.as_tool, _own_actions(given)),
            *map(functions.as_tool, given.protocol_functions),
            *built_in,
        ]
        return [*given.tools, *(tool.definition for tool in served)]

    def _first_answer(self, answer: Completion) -> bool:
        if answer.message.is_empty:
            self._expect_answer(answer, Says.ANSWERED)
            return False
        self.reply = answer.message.text
        if not any(step.says is Says.ANSWERED for step in self.steps):
            self.steps.append(Step("ok", Says.ANSWERED, values={"ms": self.elapsed_ms}))
        return True

    def _expect_answer(self, answer: Completion, says: Says) -> None:
        if not answer.message.is_empty:
            self.steps.append(Step("ok", says))
        else:
            self.steps.append(
                Step("FAILED", Says.CUT_SHORT if answer.finish_reason == "length" else Says.EMPTY)
            )

    def _note(self, verdict: Literal["ok", "warning"], says: Says, answer: Completion) -> None:
        text = " ".join(answer.message.text.split())
        self.steps.append(Step(verdict, says, text[:_MAX_QUOTE] + "…" * (len(text) > _MAX_QUOTE)))


def _user(text: str) -> Message:
    return Message(role="user", content=text)


def _box(call: ToolCall) -> str | None:
    match call.function.parsed:
        case {"box": str(box)} if call.function.name == TOOL_NAME and box in _WORDS:
            return box
    return None


def _with_results(question: list[Message], answer: Completion) -> list[Message]:
    results = [
        tool_result(call, _WORDS.get(_box(call) or "", "This is a test, so that call was not run."))
        for call in answer.message.tool_calls or []
    ]
    return [*question, answer.message, *results]


def _foreign_call() -> Message:
    """It has no signature, and an id of a shape that some providers refuse."""
    call = ToolCall(
        id="toolu_01AnotherProvidersCall", function=FunctionCall(name=TOOL_NAME, arguments='{"box": "first"}')
    )
    return Message(role="assistant", tool_calls=[call], reasoning="I should look in the box.")


def _red_square() -> str:
    from PIL import Image

    written = io.BytesIO()
    Image.new("RGB", (64, 64), "red").save(written, "PNG")
    return f"data:image/png;base64,{base64.b64encode(written.getvalue()).decode()}"
