"""Every link, heading anchor, source path and module that a page names exists."""

import re
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from tests.support.manual import PAGES, blocks, name_of, spans
from tests.support.servers.server import ROOT

SOURCE_FOLDERS = [".ci", "aivax_app", "assets", "benchmarks", "deploy", "docs", "scripts", "tests", "widget"]
# A path may be given from the root, or from the package.
BASES = [ROOT, ROOT / "aivax_app"]
each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = [text.content for tag, text in pairwise(blocks(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link or image that stays in the repository."""
    addresses = [span.attrs.get("href") or span.attrs["src"] for span in spans(page, "link_open", "image")]
    local = [address for address in map(urlsplit, addresses) if not address.scheme]
    return [((page.parent / one.path).resolve() if one.path else page, one.fragment) for one in local]


@cache
def source_files():
    return [f"/{name_of(file)}" for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*")]


def is_missing(code):
    """Whether this code span looks like a path in the repository, and is not one."""
    if not re.fullmatch(r"\.?\w[\w./-]*", code) or any((base / code).exists() for base in BASES):
        return False
    first, slash, _ = code.partition("/")
    if slash and (first in SOURCE_FOLDERS or (ROOT / "aivax_app" / first).is_dir()):
        return True
    return code.endswith(".py") and not any(file.endswith(f"/{code}") for file in source_files())


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    assert [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


@each_page
def test_source_paths_exist(page):
    assert [span.content for span in spans(page, "code_inline") if is_missing(span.content)] == []


@each_page
def test_commands_name_modules_and_tests_that_exist(page):
    text = page.read_text("utf-8")
    assert [name for name in re.findall(r"python -m ([\w.]+)", text) if not find_spec(name)] == []
    assert [path for path in re.findall(r"\btests/[\w/]+\.py", text) if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("code", ["aivax_app/cli/gone.py", "gateway/gone/", "scripts/gone", "gone.py"])
def test_a_missing_path_is_noticed(code):
    assert is_missing(code)


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {file for file, _ in links(index)} == {index, ROOT / "README.md"}


def test_pages_that_the_source_mentions_exist():
    files = [*(ROOT / "aivax_app").rglob("*.py"), *(ROOT / "assets").rglob("*.css")]
    mention = re.compile(r"(?<![\w/-])docs/[\w/-]+\.md")
    mentioned = {path for file in files for path in mention.findall(file.read_text("utf-8"))}
    assert mentioned
    assert {path for path in mentioned if not (ROOT / path).exists()} == set()
