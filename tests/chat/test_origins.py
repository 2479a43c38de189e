import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.chat.clients.origins import origins


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        ("https://shop.example/", ["https://shop.example"]),
        ("\u00a0HTTP://Shop.Example:8080/a?b#c\r\n", ["http://shop.example:8080"]),
        ("*.example.com, www.example.com", ["https://*.example.com", "https://www.example.com"]),
        ("https://café.example", ["https://xn--caf-dma.example"]),
        ("  ", []),
    ],
)
def test_what_people_paste_becomes_origins(pasted, meant):
    assert origins([pasted]) == meant


@given(
    st.lists(st.sampled_from(["https://", "a", ".", ":", "80", "/", "*", ";", "'", " ", "\n", "é", "@", "["]))
)
def test_an_origin_is_safe_in_a_header_and_stable(pieces):
    try:
        found = origins(["".join(pieces)])
    except ValueError:
        return
    assert all(re.fullmatch(r"\*|https?://[a-z0-9*._-]+(:\d+)?", origin) for origin in found)
    assert origins(found) == found
