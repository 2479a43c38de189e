"""The pages' curl and Python examples run against a server, and their JSON examples parse.

To leave an example out, put `<!-- not run: the reason -->` on the line above it.
"""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise

import pytest

from tests.support.knowledge import COLLECTIONS
from tests.support.manual import PAGES, blocks, name_of
from tests.support.servers.server import ROOT, data

# Makes a refused request fail the script.
STRICT_SHELL = 'set -euo pipefail; curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'


def examples(language, containing=""):
    return [
        pytest.param(block.content, id=f"{name_of(page)}:{block.map[0] + 1}")
        for page in PAGES
        for above, block in pairwise(blocks(page))
        if block.type == "fence" and block.info == language and containing in block.content
        if not above.content.startswith("<!-- not run: ")
    ]


@pytest.fixture
def run(server, provider, tmp_path):
    """Runs an example with the variables that docs/README.md describes."""
    gateway = server.gateway(provider)
    client = server.client(gateway)
    server.session(client, tag="user-42")
    env = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT),
        "HOST": server.url,
        "KEY": server.key,
        "GATEWAY_ID": gateway,
        "CLIENT_ID": client,
        "COLLECTION_ID": data(server.api.post(COLLECTIONS, json={"collectionName": "Help"}))["collectionId"],
        "IDENTITY_SECRET": "an identity secret of the tests, and long enough",
    }

    def ran(program, example):
        # The loopback provider plays every other host, and the built-in model.
        example = re.sub(r"https?://[\w.:-]+", provider.url, example)
        scripted = f'"baseAddress": "{provider.base_url}", "modelName": "scripted"'
        example = example.replace('"baseAddress": "@integrated"', scripted)
        return subprocess.run([program, "-c", example], env=env, cwd=tmp_path, capture_output=True, text=True)

    return ran


@pytest.mark.parametrize("example", examples("sh", containing="curl "))
def test_a_curl_example_is_accepted(run, example):
    done = run("bash", STRICT_SHELL + example)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_refused_request_fails_its_example(run):
    assert run("bash", STRICT_SHELL + 'curl "$HOST/api/v1/ai-gateways"; true').returncode != 0


@pytest.mark.parametrize("example", examples("python"))
def test_a_python_example_runs(run, example):
    done = run(sys.executable, example)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("example", examples("json"))
def test_a_json_example_is_an_object(example):
    assert isinstance(json.loads(example), dict)
