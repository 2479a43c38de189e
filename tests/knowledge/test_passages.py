from hypothesis import given
from hypothesis import strategies as st

from aivax_app.knowledge.index.passages import MAX_CHARACTERS, split

BITS = ["\n", "\r\n\r\n", "# ", "## Care\n", "```\n", ". ", "。", "word " * 70, "x" * 900]


@given(st.lists(st.text() | st.sampled_from(BITS), max_size=30).map("".join))
def test_passages_fit_and_lose_nothing(text):
    contents = [piece.content for piece in split(None, text)]
    assert all(0 < len(content) <= MAX_CHARACTERS for content in contents)
    assert "".join("".join(contents).split()) == "".join(text.split())


def test_a_passage_knows_its_headings_however_lines_end():
    text = "# Care\n\n## Ferns\n\nMist.\n\n```\n# not a heading\n```\n\n## Cacti\n\nSun."
    assert split("Guide", text.replace("\n", "\r\n")) == [
        ("Guide › Care › Ferns", "# Care\n\n## Ferns\n\nMist.\n\n```\n# not a heading\n```"),
        ("Guide › Care › Cacti", "## Cacti\n\nSun."),
    ]
