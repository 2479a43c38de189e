import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aivax_app.core.messages import Source
from aivax_app.ui.markdown import plain_line, render_markdown
from aivax_app.ui.markdown_drafts import render_draft

NEW_TAB = 'target="_blank" rel="noopener noreferrer nofollow"'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**Hi**\nthere", "<p><strong>Hi</strong><br>\nthere</p>"),
        ("<b>x</b>", "<p>&lt;b&gt;x&lt;/b&gt;</p>"),
        ("```py\na < b", '<pre><code class="language-py">a &lt; b</code></pre>'),
        ("Run setup.py", "<p>Run setup.py</p>"),
        ("https://a.example", f'<p><a href="https://a.example" {NEW_TAB}>https://a.example</a></p>'),
        ("![Fern](https://a.example/f)", f'<p><a href="https://a.example/f" {NEW_TAB}>Fern</a></p>'),
        ("[x](javascript:alert(1))", "<p>[x](javascript:alert(1))</p>"),
        ("[x](/console) ![y](//a.example/f)", "<p>x y</p>"),
    ],
)
def test_renders(text, html):
    assert render_markdown(text).strip() == html


def test_a_preview_has_the_words_without_the_marks():
    text = "# Care\n- **Shade** & [water](https://a.example)\n- `a < b`, <b>x</b>\n\n|A|B|\n|-|-|\n|1|2|"
    assert plain_line(text) == "Care Shade & water a < b, <b>x</b> A B 1 2"


@pytest.mark.parametrize(
    ("text", "directions"),
    [
        ("iPhone 15 متوفر لدينا الآن.", [("p", "rtl")]),
        ("مرحبا is how people greet each other in Arabic.", [("p", "ltr")]),
        ("`npm install some long name` هو الأمر", [("p", "rtl")]),
        ("- Fern XL נמצא במלאי\n- In stock\n\nThanks.", [("li", "rtl")]),
        ("Plain English, and ação.", []),
    ],
)
def test_a_block_takes_the_direction_of_most_of_its_words(text, directions):
    for html in (render_markdown(text), render_draft(text)):
        assert re.findall(r'<(\w+) dir="(\w+)"', html) == directions


def test_tables_keep_their_alignment():
    assert '<td style="text-align:right">6</td>' in render_markdown("|Cost|\n|-:|\n|6|")


class InertOnly(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag not in {"script", "img", "iframe", "svg", "style"}
        for name, value in attrs:
            assert not name.startswith("on")
            assert name != "href" or not value.lower().startswith(("javascript:", "data:"))


PIECES = [
    *[
        "<script>",
        "<img src=x onerror=a()>",
        "<iframe srcdoc='",
        "<svg onload=a()>",
        "<style>",
        "javascript:a()",
    ],
    *[
        "data:image/png;base64,AA",
        '" onclick="a()',
        "![",
        "[",
        "](",
        ")",
        "<",
        ">",
        "```",
        "`",
        "\n",
        " ",
        "|",
    ],
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_mix_of_markup_becomes_active(pieces):
    InertOnly().feed(render_markdown("".join(pieces)))
    InertOnly().feed(render_draft("".join(pieces)))


def test_citations_become_marks_except_in_code_and_links():
    sources = [Source(number=1, title='"><b>', url="https://a.example/?x&y"), Source(number=2, title="FAQ")]
    html = render_markdown("Yes [1][2], [1, 2] [3] `a[1]` [see [1]](https://b.example)", sources)
    assert re.findall(r"<sup><a [^<]*?(?:<b>)?[^<]*>(\d)</a></sup>", html) == ["1", "2", "1", "2"]
    assert html.count('href="https://a.example/?x&amp;y"') == 2
    assert 'title="&quot;' in html
    assert "[3] <code>a[1]</code>" in html
    assert ">see [1]</a>" in html
    assert render_markdown("Yes [1-2], not grid[1][2].\n\n[1]: Returns", sources).count("<sup>") == 3


@pytest.mark.parametrize(
    ("address", "loads"),
    [
        ("https://cdn.example/a.png", True),
        ("https://CDN.example?a", True),
        ("https://eu.shop.example/a.png", True),
        ("http://cdn.example/a.png", False),
        ("https://cdn.example:8443/a.png", False),
        ("https://cdn.example.other.example/a.png", False),
        ("https://cdn.example@other.example/a.png", False),
        ("https://other.example\\.shop.example/a.png", False),
        ("https://other.example/.shop.example", False),
        ("https://myshop.example/a.png", False),
        ("data:image/png;base64,AA", False),
    ],
)
def test_an_image_loads_only_from_an_allowed_origin(address, loads):
    # Markdown reads two backslashes as one.
    text = f"![Fern]({address}) here".replace("\\", "\\\\")
    allowed = ["https://cdn.example", "https://*.shop.example"]
    assert ("<img" in render_markdown(text, image_origins=allowed)) == loads
    assert ("<img" in render_draft(text, allowed)) == loads
