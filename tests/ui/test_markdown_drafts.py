from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aivax_app.ui.markdown import render_markdown
from aivax_app.ui.markdown_drafts import DraftRenderer, render_draft

PHRASES = [
    *["Ferns", "**two words**", "*soft*", "_low_", "***both***", "**a *b* c**", "~~old~~", "**Note:**"],
    *["`a * b`", "``a`b``", "**`x`**", "snake_case", "4 * 5", "R&amp;D", r"\*", "Hi!", "مرحبا", "[1]"],
    *["[a **b**](https://a.example/x_(y))", "![Fern](https://a.example/f.png)", "<https://a.example>"],
]
SHAPES = [
    *["{0}", "{0}\n{1}", "## {0}", "- {0}\n- {1}", "1. {0}\n   - {1}", "> {0}", "---", "* {0}\n\n* {1}"],
    *["```py\nx = '**'\n\n# {0}\n```", "So:\n| {0} | b |\n|---|--:|\n| {1} | 6 |\n| c | 7 |"],
]
lines = st.lists(st.sampled_from(PHRASES), min_size=1, max_size=3).map(" ".join)
blocks = st.builds(str.format, st.sampled_from(SHAPES), lines, lines)
answers = st.lists(blocks, min_size=1, max_size=5).map("\n\n".join)


class Seen(HTMLParser):
    """Each visible character, with the tags that decide its look."""

    def __init__(self, html):
        super().__init__()
        self.characters, self._open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self._open.append(tag)

    def handle_endtag(self, tag):
        while self._open.pop() != tag:
            pass

    def handle_data(self, data):
        look = set(self._open) - {"p", "br", "hr"}
        self.characters += [(character, look) for character in data if not character.isspace()]


@settings(max_examples=60)
@given(answers)
def test_a_draft_only_grows_and_shows_each_character_as_it_will_end_up(answer):
    final, shown = Seen(render_markdown(answer)).characters, 0
    renderer = DraftRenderer()
    for end in range(len(answer) + 1):
        draft = Seen(renderer.render(answer[:end])).characters
        assert draft == final[: len(draft)], answer[:end]
        assert len(draft) >= shown, answer[:end]
        shown = len(draft)
    for ending in ("", "\n\n[1]: https://a.example", "\n\n  Indented", "\n==="):
        assert renderer.finished(answer + ending) == render_markdown(answer + ending)
    assert renderer.render(f"{answer}\n\n") == render_markdown(answer)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("It is **very go", "<p>It is <strong>very go</strong></p>"),
        ("So 2*3 is", "<p>So 2*3 is</p>"),
        ("Run `pip ins", "<p>Run <code>pip ins</code></p>"),
        ("See [the shop](https://a.exa", "<p>See</p>"),
        ("Costs:\n\n| Item | Price |\n|--", "<p>Costs:</p>"),
        ("```py\nx = 1\n``", '<pre><code class="language-py">x = 1\n</code></pre>'),
    ],
)
def test_half_written(text, html):
    assert render_draft(text).strip() == html


def test_a_text_that_is_replaced_keeps_nothing_of_the_old_one():
    opening = "The same long opening. " * 5
    renderer = DraftRenderer()
    for middle in ("one", "two"):
        text = f"{opening}\n\n{middle}\n\nthree\n\nfour"
        assert renderer.render(text) == render_markdown(text)
