import os

import pytest

from tests.support import confined
from tests.support.databases import fresh_database
from tests.support.embedder import shared_embedder
from tests.support.provider import Provider
from tests.support.server import Server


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
    return int(os.environ.get("AIVAX_TEST_FUZZ_EFFORT", "1"))
