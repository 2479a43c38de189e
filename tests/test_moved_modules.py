"""A program written against a release still finds what it imported."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from aivax_app.moved_modules import MOVED
from tests.support.servers.server import ROOT

RELEASED = json.loads((ROOT / "tests/fixtures/modules-0.1.0.json").read_text())
# These two run when they are imported.
PROGRAMS = {"aivax_app.__main__", "aivax_app.store.migrations.env"}
# Private machinery that another mechanism replaced.
RETIRED = {
    "aivax_app.channels.answering": "logger",
    "aivax_app.gateway.measuring": "Rest Run measured",
    "aivax_app.knowledge.importing": "LEASE claim save",
    "aivax_app.knowledge.index_leases": "LEASE_SECONDS taken",
    "aivax_app.notifications": "logger",
    "aivax_app.ui.console.context_panel": "Composer",
    "aivax_app.ui.console.pages.gateway_fields": "MODEL",
    "aivax_app.ui.console.pages.tool_fields": "for_operators",
}

LIST_MISSING_NAMES = """
import importlib, json, sys
missing = {}
for path, names in json.load(sys.stdin).items():
    module = importlib.import_module(path)
    if absent := [name for name in names.split() if not hasattr(module, name)]:
        missing[path] = " ".join(absent)
print(json.dumps(missing))
"""


def test_every_released_module_imports_and_has_its_names(tmp_path):
    wanted = json.dumps({path: names for path, names in RELEASED.items() if path not in PROGRAMS})
    env = {"PYTHONPATH": str(ROOT), "AIVAX_DATA_DIR": str(tmp_path)}
    line = [sys.executable, "-c", LIST_MISSING_NAMES]
    printed = subprocess.check_output(line, input=wanted, env=env, cwd=tmp_path, text=True)
    assert json.loads(printed.splitlines()[-1]) == RETIRED


def test_the_table_lists_only_released_paths():
    assert {f"aivax_app.{path}" for path in MOVED} <= RELEASED.keys()


def test_a_channel_registered_by_the_old_path_is_the_one_in_use():
    from aivax_app.clients import delivery as released

    from aivax_app.chat.handoffs import delivery

    assert released is delivery
    assert import_module("aivax_app.clients.delivery").register is delivery.register


def test_a_module_that_became_a_package_keeps_its_names():
    from aivax_app.gateway.skills import MAX_IMPORT_LINES, skills

    assert MAX_IMPORT_LINES == skills.MAX_IMPORT_LINES


def test_a_path_that_never_existed_is_an_ordinary_error():
    with pytest.raises(ModuleNotFoundError, match=r"aivax_app\.clients\.nothing"):
        import_module("aivax_app.clients.nothing")
