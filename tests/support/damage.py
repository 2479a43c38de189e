"""Hypothesis strategies that spoil sound JSON in a few places."""

from copy import deepcopy

from hypothesis import strategies as st

UNSTORABLE, REPLACED = "a\x00b\ud83dc", "a\ufffdb\ufffdc"


def nested(levels, key="a"):
    """As text, since Python's own encoder would give up."""
    return f'{{"{key}":' * (levels - 1) + "{}" + "}" * (levels - 1)


texts = st.text(st.characters(), max_size=20) | st.sampled_from(
    ["", "\ud83d", "\x00", "x" * 300, "/reset@x", "9" * 30, "-1", nested(150), nested(2000)]
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "text", "message"]), inner)
    ),
    max_leaves=5,
)


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


@st.composite
def damaged(draw, sound, least=1):
    whole = [deepcopy(sound)]
    for _ in range(draw(st.integers(least, 4))):
        places = list(_slots(whole))
        holder, key = places[-1 - draw(st.integers(0, len(places) - 1))]
        how = draw(st.sampled_from(["text", "text", "anything", "anything", "removed"]))
        if how == "removed" and holder is not whole:
            del holder[key]
        else:
            holder[key] = draw(texts if how == "text" else anything)
    return whole[0]
