"""Each quirk of real providers' streams gives the same message, wherever the bytes are cut."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aivax_app.core.errors import ContextOverflow, ProviderFailed, ProviderOverloaded
from aivax_app.providers.streams.assembler import Assembler, TextDelta
from tests.support.far_ends.provider import DONE, chunk, event

STOP = chunk("stop")


def call(arguments="", name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}} | fields])


def assemble(data, cuts=()):
    assembler, edges = Assembler(), [0, *sorted(cuts), len(data)]
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        assembler.feed(data[start:end])
    completion = assembler.finish()
    streamed = "".join(delta.text for delta in assembler.take() if isinstance(delta, TextDelta))
    assert streamed == completion.message.text
    return completion


def summary(completion):
    message = completion.message
    found = {
        "text": message.text,
        "reasoning": message.reasoning,
        "calls": [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()],
        "extra": [c.extra_content for c in message.tool_calls or () if c.extra_content],
        "bad": completion.bad_arguments,
        "tokens": completion.usage and completion.usage.total_tokens,
    }
    assert completion.finish_reason == ("tool_calls" if message.tool_calls else "stop")
    return {name: value for name, value in found.items() if value}


TWO_CALLS = {"calls": [("a", "find", '{"n":1}'), ("b", "find", '{"n":2}')]}
HABITS = {
    "interleaved calls": (
        [
            call('{"n"', "find", index=0, id="a"),
            call('{"n"', "find", index=1, id="b"),
            call(":1}", index=0),
            call(":2}", index=1),
            chunk("tool_calls"),
        ],
        TWO_CALLS,
    ),
    "calls with no index": (
        [call('{"n"', "find", id="a"), call(":1}"), call('{"n":2}', "find", id="b"), DONE],
        TWO_CALLS,
    ),
    "every call at index 0": (
        [
            call('{"n":1}', "find", index=0, id="a"),
            call('{"n"', "find", index=0, id="b"),
            call(":2}", index=0),
            DONE,
        ],
        TWO_CALLS,
    ),
    "id and name repeated": (
        [call('{"n"', "find", index=0, id="a"), call(":1}", "find", index=0, id="a"), DONE],
        {"calls": [("a", "find", '{"n":1}')]},
    ),
    "calls that finish with stop": ([call("{}", "find", id="a"), STOP], {"calls": [("a", "find", "{}")]}),
    "opaque extra content": (
        [call("{}", "find", id="a", extra_content={"google": {"thought_signature": "x"}}), STOP],
        {"calls": [("a", "find", "{}")], "extra": [{"google": {"thought_signature": "x"}}]},
    ),
    "empty arguments": ([call("", "find", id="a"), STOP], {"calls": [("a", "find", "{}")]}),
    "arguments as an object": (
        [call({"n": 1}, "find", id="a"), STOP],
        {"calls": [("a", "find", '{"n": 1}')]},
    ),
    "arguments that are not JSON": (
        [call("{n: 1", "find", id="a"), STOP],
        {"calls": [("a", "find", "{}")], "bad": {"a": "{n: 1"}},
    ),
    "empty choices and no delta": (
        [event({"choices": []}), event({"choices": [{"index": 0}]}), event({}), chunk(content="Hi"), STOP],
        {"text": "Hi"},
    ),
    "usage after the finish reason": (
        [
            chunk(content="Hi"),
            STOP,
            event({"choices": None, "usage": {"prompt_tokens": 3, "completion_tokens": 4}}),
        ],
        {"text": "Hi", "tokens": 7},
    ),
    "reasoning": ([chunk(reasoning="Hm."), chunk(content="Hi"), STOP], {"text": "Hi", "reasoning": "Hm."}),
    "reasoning_content": (
        [chunk(reasoning_content="Hm.", content="Hi"), STOP],
        {"text": "Hi", "reasoning": "Hm."},
    ),
    "think tags": (
        [*(chunk(content=piece) for piece in ("\n<th", "ink>a < b</", "think", ">\n\nHi <think>")), STOP],
        {"text": "Hi <think>", "reasoning": "a < b"},
    ),
    "Unicode line separators": (
        [chunk(content="a\u2028b\x85c\u2029é"), STOP],
        {"text": "a\u2028b\x85c\u2029é"},
    ),
    "an emoji in two halves": (
        [
            b'data: {"choices":[{"delta":{"content":"%b"}}]}\n\n' % half
            for half in (b"a\\ud83d", b"\\ude00\\u0000")
        ]
        + [STOP],
        {"text": "a😀\ufffd"},
    ),
    "CRLF, comments and no last blank line": (
        [b": hello\r\n\r\nevent: message\r\n", chunk(content="Hi").replace(b"\n", b"\r\n"), b"data:[DONE]"],
        {"text": "Hi"},
    ),
}


@pytest.mark.parametrize("habit", HABITS)
@settings(max_examples=25)
@given(st.data())
def test_a_habit_gives_the_same_message_wherever_the_stream_is_cut(habit, drawn):
    chunks, expected = HABITS[habit]
    data = b"".join(chunks)
    assert summary(assemble(data, drawn.draw(st.lists(st.integers(0, len(data)))))) == expected
    assert summary(assemble(data, range(len(data)))) == expected


def test_calls_with_no_id_are_given_distinct_ones():
    calls = assemble(call("{}", "one") + call("{}", "two") + STOP).message.tool_calls
    assert [c.function.name for c in calls] == ["one", "two"]
    assert calls[0].id != calls[1].id


@pytest.mark.parametrize(
    ("ending", "kind", "cause"),
    [
        (event({"error": {"message": "Busy.", "code": 503}}), ProviderOverloaded, "Busy."),
        (event({"error": {"message": "Context size exceeded.", "code": 500}}), ContextOverflow, "size"),
        (event({"error": "It broke."}), ProviderFailed, "It broke."),
        (chunk("error"), ProviderFailed, "no reason"),
        (b"", ProviderFailed, "ended before"),
        (b'data: {"choices": [{"del', ProviderFailed, "no chat completion"),
    ],
)
@settings(max_examples=10)
@given(st.lists(st.integers(0, 100)))
def test_a_broken_stream_fails_with_its_cause(ending, kind, cause, cuts):
    data = chunk(content="Half") + ending
    with pytest.raises(kind) as raised:
        assemble(data, [min(cut, len(data)) for cut in cuts])
    assert cause in raised.value.cause


@given(st.text("ab<>/think \n"), st.text("ab<>/think \n"), st.lists(st.integers(0, 40)))
def test_think_tags_do_not_depend_on_where_the_text_is_cut(thought, answer, cuts):
    text, edges = f"<think>{thought}</think>{answer}", [0, *sorted(cuts), None]
    pieces = [text[start:end] for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    whole = summary(assemble(chunk(content=text) + STOP))
    assert summary(assemble(b"".join(chunk(content=piece) for piece in pieces) + STOP)) == whole


_KEYS = st.sampled_from(
    [
        "choices",
        "delta",
        "content",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "id",
        "index",
        "usage",
        "error",
    ]
)
_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
)


@given(_JSON, st.booleans())
def test_any_json_is_read_or_refused_as_the_providers_fault(value, as_delta):
    try:
        message = assemble(event({"choices": [{"delta": value}]} if as_delta else value) + DONE).message
    except ProviderFailed:
        return
    assert json.loads(message.to_storage())["role"] == "assistant"
