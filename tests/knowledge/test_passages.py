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


HEADER = "Prices in EUR\n| Code | Name | Trade |\n|---|---|---|\n"


def test_every_passage_of_a_table_has_its_caption_and_header():
    rows = [f"| SP-{1000 + n} | Gasket no. {n}. Red | {n} |" for n in range(120)]
    *parts, after = (p.content for p in split(None, f"# Parts\n\n{HEADER}" + "\n".join(rows) + "\nAsk us."))
    assert parts[0].startswith(f"# Parts\n\n{HEADER}")
    assert [row for part in parts for row in part.split(HEADER)[1].split("\n")] == rows
    assert max(map(len, parts)) <= MAX_CHARACTERS
    assert after == "Ask us."


def test_a_row_too_wide_for_a_passage_keeps_its_labels_and_its_first_cell():
    parts = [piece.content for piece in split(None, f"{HEADER}| SP-1 | {'word ' * 300} | 7 |")]
    assert all(part.startswith("Code: SP-1\nName: word") and len(part) <= MAX_CHARACTERS for part in parts)
    assert "".join(parts).count("word") == 300
    assert parts[-1].endswith("\nTrade: 7")
