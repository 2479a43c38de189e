"""Servers that some tests need. Without one they are skipped, except under `.ci/run`, where they fail."""

import os
import shutil

import pytest


def missing(reason):
    (pytest.fail if os.environ.get("AIVAX_TEST_REQUIRE_SERVERS") else pytest.skip)(reason)


def program(name):
    places = [os.environ.get("AIVAX_TEST_SERVERS_BIN"), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(filter(None, places)))
    return found or missing(f"{name} is neither on the PATH nor in AIVAX_TEST_SERVERS_BIN")
