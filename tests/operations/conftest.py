from contextlib import ExitStack

import pytest

from tests.support import installation


@pytest.fixture
def embedder():
    with installation.embedder_of_fixtures() as embedder:
        yield embedder


@pytest.fixture
def killed_after():
    """`killed_after(server)` returns the server."""
    with ExitStack() as stack:
        yield lambda server: stack.callback(server.kill) and server
