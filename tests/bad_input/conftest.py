import os

import pytest

from tests.support.far_ends.embedder import shared_embedder
from tests.support.far_ends.provider import Provider
from tests.support.servers import confined
from tests.support.servers.databases import POSTGRES_URL, fresh_database
from tests.support.servers.server import Server

EFFORT = int(os.environ.get("AIVAX_TEST_FUZZ_EFFORT", "1"))
_LONGEST = (
    "test_no_request_breaks_the_server",
    "test_a_console_pages_handlers",
    "test_a_console_handler_on_a_page_that_is_not_its_own",
)


@pytest.fixture(scope="package")
def double():
    """Whatever the server is told to connect to: a model, an embedder, and a page at any other path."""
    double = Provider()
    double.on("/v1/embeddings", shared_embedder().answer)
    double.on("/*", "A page.")
    yield double
    double.close()


@pytest.fixture(scope="package", params=["sqlite", "postgres"])
def server(request, double, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with fresh_database(request.param) as database:
        server = Server(folder, **confined.environment(double, folder) | database)
        try:
            yield server.start()
        finally:
            server.kill()


def pytest_collection_modifyitems(items):
    """The longest fuzzers run only on PostgreSQL, which is stricter, unless more examples are asked for."""
    if EFFORT == 1:
        spared = "sqlite" if POSTGRES_URL else "postgres"
        items[:] = [
            item
            for item in items
            if item.originalname not in _LONGEST or item.callspec.params["server"] != spared
        ]


@pytest.fixture(autouse=True)
def no_unexpected_failure(server):
    since = len(server.output)
    yield
    if failures := confined.unexpected_failures(server, since):
        pytest.fail("\n\n".join(failures[:20]), pytrace=False)


@pytest.fixture
def records(server, double):
    return confined.Records(server, double)


@pytest.fixture(scope="session")
def effort():
    """Multiplies the number of examples."""
    return EFFORT
