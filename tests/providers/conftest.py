from contextlib import ExitStack, closing

import pytest

from tests.support.doors import Completions, SendPrompt


@pytest.fixture(scope="session")
def product(server_on, database):
    """The shared server, on one database only: providers' rules do not depend on it."""
    return server_on(database)


@pytest.fixture(params=[SendPrompt, Completions])
def door(request, product):
    return lambda vendor, **parameters: request.param(product, vendor, **parameters)


@pytest.fixture
def start():
    """Starts a stand-in. The test fails if it refuses anything, since a retry could hide that."""
    started = []
    with ExitStack() as stack:

        def one(kind, model=None):
            started.append(stack.enter_context(closing(kind(model))))
            return started[-1]

        yield one
    assert [(vendor.profile, refusal) for vendor in started for refusal in vendor.refusals] == []
