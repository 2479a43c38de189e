"""The project's Markdown pages, parsed."""

from functools import cache

from markdown_it import MarkdownIt

from tests.support.servers.server import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page, *kinds):
    """The page's inline tokens of these kinds, such as `link_open` or `code_inline`."""
    return [span for block in blocks(page) for span in block.children or () if span.type in kinds]
