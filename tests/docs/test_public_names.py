"""The names in docs/reference/python.md import from their present path and from that of release 0.1.0."""

import json
import re
from importlib import import_module

import pytest

from tests.support.servers.server import ROOT

PAGE = (ROOT / "docs/reference/python.md").read_text("utf-8")
RELEASED = json.loads((ROOT / "tests/fixtures/modules-0.1.0.json").read_text())
PUBLIC = {
    name: (f"aivax_app.{module}", f"aivax_app.{released}")
    for names, module, released in re.findall(r"^\| (`.+?`) \| `(\S+)` \| `(\S+)` \|", PAGE, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
}


def test_the_page_keeps_what_the_released_docs_offered():
    offered = {"register", "Refused", "PAGES", "ConsoleState", "loads", "saves", "acts", "needs", "t"}
    assert offered <= PUBLIC.keys()


@pytest.mark.parametrize("name", PUBLIC)
def test_both_paths_give_the_same_object(name):
    module, released = PUBLIC[name]
    assert name in RELEASED[released].split()
    assert getattr(import_module(module), name) is getattr(import_module(released), name)
