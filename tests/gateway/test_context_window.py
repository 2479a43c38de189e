from hypothesis import given
from hypothesis import strategies as st

from aivax_app.core.messages import FunctionCall, Message, ToolCall
from aivax_app.gateway.context import context_window
from tests.support.far_ends.provider import problem_with

_ids = st.sampled_from("abc")
_text = st.text("x", min_size=1, max_size=60)
_calls = st.lists(_ids.map(lambda id: ToolCall(id=id, function=FunctionCall(name="find"))), max_size=3)
conversations = st.lists(
    st.builds(lambda text: Message(role="user", content=text), _text)
    | st.builds(
        lambda text, calls: Message(role="assistant", content=text, tool_calls=calls or None), _text, _calls
    )
    | st.builds(lambda text, id: Message(role="tool", content=text, tool_call_id=id), _text, _ids),
    max_size=20,
)


@given(conversations, st.integers(0, 200), st.integers(1, 50))
def test_whatever_is_sent_a_provider_accepts_what_is_left(messages, budget, stride):
    whole = context_window.paired(messages)
    kept = context_window.truncated(whole, budget, stride=stride)
    assert problem_with([message.to_wire() for message in kept]) is None
    assert kept == whole[len(whole) - len(kept) :]
    asked = [message for message in kept if message.role == "user"]
    assert asked[-1:] == [message for message in messages if message.role == "user"][-1:]
    assert context_window.estimate(kept) <= budget or len(asked) <= 1


@given(conversations)
def test_a_sound_conversation_is_left_as_it_is(messages):
    sound = context_window.paired(messages)
    assert (
        context_window.paired(sound)
        == sound
        == context_window.truncated(sound, context_window.estimate(sound))
    )
