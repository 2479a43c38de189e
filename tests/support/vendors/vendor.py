"""What every stand-in does: keys, models, scripts, and Chat Completions as OpenAI defined it."""

import itertools
import json
import re
from collections import deque
from dataclasses import dataclass, field
from typing import ClassVar

from tests.support.far_ends.loopback import Loopback, Reply
from tests.support.far_ends.provider import DONE, event, stream

PROMPT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS = 100, 40, 20, 8
OPAQUE = re.compile(r"opaque-(\d+)-\d+")
_numbers = itertools.count(1)


class Refusal(Exception):
    def __init__(self, message, status=400, headers=None, **details):
        self.message, self.status, self.headers, self.details = message, status, headers or {}, details


@dataclass
class Answer:
    """`calls` are (name, arguments). A tool that was renamed on the way is found by its description."""

    text: str = ""
    calls: tuple = ()


@dataclass
class Heard:
    """A request as the model gets it, whichever API brought it. `said` is (role, text) for each message."""

    body: dict
    said: list
    tools: list
    limit: int | None
    media: list = field(default_factory=list)

    def texts(self, role):
        return [text for who, text in self.said if who == role]


def pieces(text):
    return re.findall(r"\s*\S+\s*", text)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def parts_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "".join(part.get("text", "") for part in parts_of(content))


class Vendor(Loopback):
    """Scripted answers are used once, in order. After them it calls a tool, then answers with the result.

    `heard` has the requests that broke no rule, and `refusals` says what the others broke.
    """

    prefix = "/v1"
    models: ClassVar = {"some-model": {}}
    key = "the-key-of-this-vendor"

    # None accepts any value.
    fields = None
    message_fields = None
    call_fields = None
    roles = frozenset({"system", "user", "assistant", "tool"})
    parts = frozenset({"text", "image_url"})
    ignored_parts = frozenset()
    limit_fields = ("max_completion_tokens", "max_tokens")
    most_stops = None
    tool_name = r"[a-zA-Z0-9_-]{1,64}"
    call_id = r".+"
    reasoning_field = None

    def __init__(self, model=None):
        super().__init__()
        self.base_url = self.url + self.prefix
        self.model = model or next(iter(self.models))
        self.models = dict(self.models)
        self.heard, self.refusals = [], []
        # In characters of the conversation.
        self.window = None
        # When False, a tool call may be sent back without its state wherever the real provider allows that.
        self.demands_state = True
        # By the id of the first call of an answer.
        self.issued = {}
        self._script = deque()
        self.serve("/models", self._list_models)
        self.serve("/chat/completions", self._complete)

    @property
    def profile(self):
        return type(self).__name__

    @property
    def parameters(self):
        """The parameters of a gateway that uses this stand-in."""
        address = {"baseAddress": self.base_url, "apiKey": self.key}
        return address | {"modelName": self.model, "provider": self.profile, "providerApi": "Auto"}

    def forget(self):
        """For a stand-in that several tests share."""
        self.heard, self.refusals, self.window = [], [], None
        self._script.clear()

    def then(self, answer):
        """An Answer, a Refusal, a Reply, or a function from the Heard to one of them."""
        self._script.append(answer)

    def say(self, text):
        self.then(Answer(text))

    def call(self, *calls, text=""):
        self.then(Answer(text, calls))

    def throttle(self, seconds):
        self.then(self.rate_limit(seconds))

    def serve(self, path, handler):
        def guarded(request):
            try:
                self.check_headers(request.headers)
                return handler(request)
            except Refusal as refusal:
                self.refusals.append(refusal.message)
                return self.refused(refusal)

        self.on(self.prefix + path, guarded)

    def reply(self, heard, streamed):
        """`streamed` turns the Heard and an Answer into events."""
        self.heard.append(heard)
        if self.window and sum(len(text) for _, text in heard.said) > self.window:
            answer = self.overflow(heard)
        else:
            answer = self._script.popleft() if self._script else _unscripted
        answer = answer(heard) if callable(answer) else answer
        if isinstance(answer, Answer):
            calls = [(self.new_call_id(), _offered(heard, name), json.dumps(a)) for name, a in answer.calls]
            return stream(list(streamed(heard, answer.text, calls)))
        return self.refused(answer) if isinstance(answer, Refusal) else answer

    def refused(self, refusal):
        return Reply(self.error(refusal), refusal.status, refusal.headers)

    def opaque(self):
        """Opaque state that names its provider, so that a test sees it leak to another."""
        return f"opaque-{self.port}-{next(_numbers)}"

    def _list_models(self, _request):
        common = {"object": "model", "created": 1_780_000_000, "owned_by": self.profile.lower()}
        return {
            "object": "list",
            "data": [{"id": name} | common | more for name, more in self.models.items()],
        }

    def _complete(self, request):
        body = request.json
        self.check_request(body)
        self.check(body)
        messages = body["messages"]
        kinds = (part["type"] for message in messages for part in parts_of(message.get("content")))
        heard = Heard(
            body,
            said=[(message["role"], text_of(message.get("content"))) for message in messages],
            tools=[tool["function"] for tool in body.get("tools", ())],
            limit=next((body[name] for name in self.limit_fields if name in body), None),
            media=[kind for kind in kinds if kind != "text" and kind not in self.ignored_parts],
        )
        return self.reply(heard, self.events)

    # What it refuses.

    def check_headers(self, headers):
        if headers["authorization"] != f"Bearer {self.key}":
            raise Refusal("Incorrect API key provided.", 401, code="invalid_api_key")

    def check_request(self, body):
        if body["model"] not in self.models:
            raise Refusal(f"The model `{body['model']}` does not exist.", 404, code="model_not_found")
        if not body.get("stream"):
            raise Refusal("This stand-in only streams.", 501)
        if any(int(port) != self.port for port in OPAQUE.findall(json.dumps(body))):
            raise Refusal("The request holds another provider's state.")

    def check(self, body):
        self.check_fields(body, self.fields, ())
        if self.most_stops and isinstance(body.get("stop"), list) and len(body["stop"]) > self.most_stops:
            raise Refusal(f"'stop' may have at most {self.most_stops} items.", param="stop")
        if body.get("tools") == [] or ("tool_choice" in body and "tools" not in body):
            raise Refusal("'tools' may not be empty, and 'tool_choice' needs it.", param="tools")
        self.check_tools([tool["function"]["name"] for tool in body.get("tools", ())])
        waiting = []
        for at, message in enumerate(body["messages"]):
            self.check_message(message, at)
            if message["role"] == "tool":
                if message["tool_call_id"] not in waiting:
                    raise Refusal(f"messages[{at}] answers no tool call.")
                waiting.remove(message["tool_call_id"])
            elif waiting:
                break
            else:
                waiting = [call["id"] for call in message.get("tool_calls", ())]
                if len(set(waiting)) < len(waiting):
                    raise Refusal(f"messages[{at}] has two tool calls with one id.")
        if waiting:
            raise Refusal(f"These tool calls have no result: {waiting}")

    def check_tools(self, names):
        if len(set(names)) < len(names):
            raise Refusal("Tool names must be unique.", param="tools")
        for name in names:
            if not re.fullmatch(self.tool_name, name):
                raise Refusal(f"The function name '{name}' does not match '^{self.tool_name}$'.")

    def check_message(self, message, at):
        role = message["role"]
        if role not in self.roles:
            raise Refusal(f"messages[{at}] has the unknown role '{role}'.")
        self.check_fields(message, self.message_fields and self.message_fields[role], ("messages", at, role))
        for part in parts_of(message.get("content")):
            if part["type"] not in self.parts | self.ignored_parts:
                raise Refusal(f"messages[{at}]: unknown variant `{part['type']}`, expected `text`")
        for call in message.get("tool_calls", ()):
            self.check_fields(call, self.call_fields, ("messages", at, role, "tool_calls"))
            self.check_tools([call["function"]["name"]])
            if not re.fullmatch(self.call_id, call["id"]):
                raise Refusal(f"Tool call id was {call['id']} but must match '^{self.call_id}$'.")
        if calls := message.get("tool_calls"):
            self.check_state(message, self.issued.get(calls[0]["id"]))

    def check_fields(self, given, known, path):
        for name in given if known else ():
            if name not in known:
                raise self.unknown_field(name, path)

    def check_state(self, message, issued):
        """For a message with tool calls. `issued` is None if they are not this provider's own."""

    # How it words failures.

    def error(self, refusal):
        usual = {"message": refusal.message, "type": "invalid_request_error", "param": None, "code": None}
        return {"error": usual | refusal.details}

    def unknown_field(self, name, path):
        return Refusal(f"Unknown parameter: '{'.'.join(map(str, (*path, name)))}'.", param=name)

    def rate_limit(self, seconds):
        return Refusal("Rate limit reached.", 429, {"retry-after": seconds}, code="rate_limit_exceeded")

    def overflow(self, heard):
        return Refusal("This model's maximum context length is 4096 tokens. However, you requested 5500.")

    # How it streams.

    def new_call_id(self):
        return f"call_{next(_numbers):024}"

    def chunk(self, finish_reason=None, beside=None, **delta):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        envelope = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": self.model}
        return event(envelope | {"choices": choices} | (beside or {}))

    def events(self, heard, text, calls):
        """`calls` are (id, name, arguments as text)."""
        yield self.chunk(role="assistant", content="")
        yield from self.thoughts(calls[0][0] if calls else None)
        yield from (self.chunk(content=piece) for piece in pieces(text))
        yield from self.call_chunks(calls)
        yield from self.ending(heard, "tool_calls" if calls else "stop")
        yield DONE

    def thoughts(self, call_id):
        if self.reasoning_field:
            yield from (self.chunk(**{self.reasoning_field: piece}) for piece in pieces("Let me think."))

    def call_chunks(self, calls):
        for index, (call_id, name, arguments) in enumerate(calls):
            yield self.chunk(tool_calls=[{"index": index} | whole_call(call_id, name, "")])
            for half in halves(arguments):
                yield self.chunk(tool_calls=[{"index": index, "function": {"arguments": half}}])

    def ending(self, heard, reason):
        yield self.chunk(reason)
        if heard.body.get("stream_options", {}).get("include_usage"):
            yield self.chunk(beside={"choices": [], "usage": self.usage(heard)})

    def usage(self, heard):
        return counts() | {
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
        }


def counts(prompt=PROMPT_TOKENS):
    return {
        "prompt_tokens": prompt,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": prompt + OUTPUT_TOKENS,
    }


def whole_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _offered(heard, wanted):
    return next(tool["name"] for tool in heard.tools if wanted in (tool["name"], tool.get("description")))


def _unscripted(heard):
    role, text = heard.said[-1]
    if role == "tool":
        return Answer(f"The tool said: {text}")
    choice = heard.body.get("tool_choice")
    if not heard.tools or choice == "none":
        return Answer(f"Echo: {text[-200:]}")
    asked = json.dumps(choice) if isinstance(choice, dict) else text
    tool = next((tool for tool in heard.tools if tool["name"] in asked), heard.tools[0])
    return Answer(calls=[(tool["name"], _example(tool.get("parameters") or {}))])


def _example(schema):
    if "enum" in schema:
        return schema["enum"][0]
    simple = {"string": "test", "integer": 1, "number": 1, "boolean": True, "array": []}
    fields = {name: _example(inner) for name, inner in schema.get("properties", {}).items()}
    return simple.get(str(schema.get("type")), fields)
