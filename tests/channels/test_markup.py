import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.channels.outgoing import markup, styled_text
from tests.support.messengers.double import units
from tests.support.messengers.telegram import visible

WRAPPERS = ["{}", "**{}**", "*{}*", "~~{}~~", "`{}`", "[{}](https://a.example/?b&c)", "***{}***", "{} <&> 🙂"]
BLOCKS = [
    "{}",
    "# {}",
    "> {}",
    "- {}\n  - ç",
    "1. {}",
    "```py\n  {}\n```",
    "| {} | ç |\n|---|---|\n| ç | ç |",
]

words = st.lists(st.text("αβγ😀", min_size=1, max_size=90), min_size=1, max_size=8).map(" ".join)
inline = st.recursive(
    words, lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), inner), max_leaves=3
)
lines = st.lists(inline, min_size=1, max_size=4).map(" ".join)
documents = st.lists(st.builds(str.format, st.sampled_from(BLOCKS), lines), max_size=6).map("\n\n".join)


def pieces(markdown, dialect, limit=markup.MAX_UNITS):
    return list(markup.pieces(styled_text.joined(styled_text.blocks(markdown), "\n\n"), dialect, limit))


def letters(text):
    return re.sub("[^αβγ😀]", "", text)


@pytest.mark.parametrize(
    ("markdown", "telegram", "whatsapp"),
    [
        ("***a*** ~~b~~ `<c>`", "<b><i>a</i></b> <s>b</s> <code>&lt;c&gt;</code>", "*_a_* ~b~ `<c>`"),
        ("# Title\ntext", "<b>Title</b>\n\ntext", "*Title*\n\ntext"),
        ("**a\nb**", "<b>a</b>\n<b>b</b>", "*a*\n*b*"),
        ("> a\n> b", "<blockquote>a\nb</blockquote>", "> a\n> b"),
        (
            "```sql\n  a\n\n**b**\n```",
            '<pre><code class="language-sql">  a\n\n**b**</code></pre>',
            "```\n  a\n\n**b**\n```",
        ),
        ("```\na\n```", "<pre><code>a</code></pre>", "```\na\n```"),
        ("3. a\n   - b\n4. c", "3. a\n   • b\n4. c", "3. a\n   • b\n4. c"),
        ("| a | b |\n|--|--|\n| 1 | |", "<b>a</b> | <b>b</b>\n1 | –", "*a* | *b*\n1 | –"),
        ("https://a.example/__b__%20c", "https://a.example/__b__%20c", "https://a.example/__b__%20c"),
        ("[a](tg://user?id=1)", "a (tg://user?id=1)", "a (tg://user?id=1)"),
        ("![a](https://a.example/b)", '<a href="https://a.example/b">a</a>', "a (https://a.example/b)"),
        ("[1]: https://a.example", "[1]: https://a.example", "[1]: https://a.example"),
        ("<b>2 * 3</b>", "&lt;b&gt;2 * 3&lt;/b&gt;", "<b>2 * 3</b>"),
    ],
)
def test_markdown_becomes_each_messengers_own_markup(markdown, telegram, whatsapp):
    assert [piece.marked_up for piece in pieces(markdown, markup.TELEGRAM)] == [telegram]
    assert [piece.marked_up for piece in pieces(markdown, markup.WHATSAPP)] == [whatsapp]


@given(documents, st.sampled_from([150, 400, 4096]))
def test_no_text_is_lost_and_every_piece_is_valid_alone(markdown, limit):
    telegram, whatsapp = (pieces(markdown, dialect, limit) for dialect in (markup.TELEGRAM, markup.WHATSAPP))
    for texts in (
        [visible(piece.marked_up) for piece in telegram],
        [piece.plain for piece in telegram],
        [piece.marked_up for piece in whatsapp],
    ):
        assert letters("".join(texts)) == letters(markdown)
        assert all(text.strip() and units(text) <= limit for text in texts)


@given(
    st.lists(st.sampled_from(["α", "β ", "😀", *"*_~`[]()<>&#-\n\t !\\", "```", "\n\n", "> "]), max_size=60)
)
def test_broken_markdown_loses_nothing_either(parts):
    markdown = re.sub(r"(```+|~~~+)", r"\1\n", "".join(parts)).replace("](", "] (")
    assert letters(
        "".join(visible(one.marked_up) for one in pieces(markdown, markup.TELEGRAM, 80))
    ) == letters(markdown)


def test_marks_are_closed_at_a_cut_and_opened_again():
    for mark, text in (("*", f"**{'word ' * 2000}end**"), ("```", f"```\n{'😀' * 5000}\n```")):
        cut = [piece.marked_up for piece in pieces(text, markup.WHATSAPP)]
        assert [(one.startswith(mark), one.endswith(mark), one.count(mark)) for one in cut] == [
            (True, True, 2)
        ] * 3
    assert "deep" in pieces(">" * 200 + " deep", markup.WHATSAPP)[0].plain
