"""A scripted OpenAI-compatible provider, as strict about requests as the real one."""

import itertools
import json
import re
import threading
from collections import deque

from tests.support.far_ends.loopback import HangUp, Loopback, Reply

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
DONE = b"data: [DONE]\n\n"
_MESSAGE_FIELDS = {"role", "content", "name", "tool_calls", "tool_call_id", "extra_content"}
_call_numbers = itertools.count(1)


def event(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()


def chunk(finish_reason=None, **delta):
    return event({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})


def words(text, field="content"):
    return [chunk(**{field: word}) for word in re.findall(r"\s*\S+\s*|\s+", text)]


def ending(finish_reason="stop"):
    return [chunk(finish_reason), event({"choices": [], "usage": USAGE}), DONE]


def stream(chunks):
    return Reply(iter(chunks), headers={"content-type": "text/event-stream"})


class Gate:
    """An answer that waits halfway, until it is released."""

    def __init__(self):
        self.reached = threading.Event()
        self.abandoned = threading.Event()
        self._open = threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(30), "The provider was not asked."

    def release(self):
        self._open.set()

    def chunks(self, before, after, closing):
        try:
            yield from words(before)
            self.reached.set()
            while not (self._open.wait(0.05) or closing.is_set()):
                yield b": waiting\n\n"  # Only a write shows that the caller has gone.
        except GeneratorExit:
            self.abandoned.set()
            raise
        yield from words(after)
        yield from ending()


class Provider(Loopback):
    """Each scripted answer is used once, in order. After them it echoes the last message."""

    def __init__(self):
        super().__init__()
        self.base_url = f"{self.url}/v1"
        self.otherwise = lambda body: stream([*words(f"Echo: {body['messages'][-1]['content']}"), *ending()])
        self._script = deque()
        self.on("/v1/chat/completions", self._complete)

    @property
    def calls(self):
        """The JSON bodies that it was sent."""
        return [request.json for request in self.received("/v1/chat/completions")]

    @property
    def messages(self):
        """The messages of the latest call."""
        return self.calls[-1]["messages"]

    def then(self, answer):
        """`answer` is a Reply, or a function from the request's JSON to one."""
        self._script.append(answer)

    def say(self, text, reasoning=""):
        self.then(stream([*words(reasoning, "reasoning_content"), *words(text), *ending()]))

    def call(self, *calls, text=""):
        """Each call is (name, arguments). Returns their ids."""
        deltas = [
            {
                "index": index,
                "id": f"call_{next(_call_numbers)}",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for index, (name, given) in enumerate(calls)
        ]
        self.then(stream([*words(text), *(chunk(tool_calls=[d]) for d in deltas), *ending("tool_calls")]))
        return [delta["id"] for delta in deltas]

    def hold(self, before="", after=""):
        gate = Gate()
        self.then(stream(gate.chunks(before, after, self.closing)))
        return gate

    def refuse(self, status=401, message="Incorrect API key provided.", headers=None):
        self.then(Reply({"error": {"message": message}}, status, headers or {}))

    def cut_off(self, text):
        def chunks():
            yield from words(text)
            raise HangUp

        self.then(stream(chunks()))

    def _complete(self, request):
        body = request.json
        if problem := problem_with(body["messages"]):
            return Reply({"error": {"message": problem}}, 400)
        answer = self._script.popleft() if self._script else self.otherwise
        return answer(body) if callable(answer) else answer


def problem_with(messages):
    waiting = set()
    for message in messages:
        if unknown := set(message) - _MESSAGE_FIELDS:
            return f"Unknown message fields: {unknown}"
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "A tool message answers no call."
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        for call in message.get("tool_calls", ()):
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return "A tool call's arguments are not JSON."
            waiting.add(call["id"])
    return "A tool call has no result." if waiting else None
