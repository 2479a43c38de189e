import gc
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from zlib import crc32

import hypothesis
import pytest

from tests.support.far_ends.loopback import Loopback
from tests.support.far_ends.provider import Provider
from tests.support.servers.databases import fresh_database
from tests.support.servers.server import ROOT, Server

pytest_plugins = ["tests.support.pages.browser", "tests.support.pages.console", "tests.support.pages.habits"]

# Collects garbage less often, as the server does: each full collection walks every loaded module.
gc.set_threshold(50_000)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
hypothesis.settings.load_profile("seeded")

Server.may_fork = True

DATABASES = ["sqlite", "postgres"]
CHOSEN = os.environ.get("AIVAX_TEST_DATABASE", "sqlite")
MAIN_DATABASE = "sqlite" if CHOSEN == "both" else CHOSEN
HOOK_KEY = "the hook key of the tests"


def pytest_generate_tests(metafunc):
    """AIVAX_TEST_DATABASE=both runs each test that uses `server` on both, except the slow browser tests."""
    used = set(metafunc.fixturenames)
    if CHOSEN == "both" and {"server", "database"} <= used and not used & {"each_database", "browser"}:
        metafunc.parametrize("database", DATABASES, indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Mixes the files, so that browsers share the cores with tests that mostly wait. No slow one is last."""
    slow = {item.path for item in items if {"browser", "new_server"} & set(item.fixturenames)}
    slow |= {item.path for item in items if item.get_closest_marker("timeout")}
    items.sort(key=lambda item: crc32(bytes(item.path.relative_to(ROOT))) * (0.8 if item.path in slow else 1))


def pytest_terminal_summary(terminalreporter):
    say = terminalreporter.write_line
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.items():
        say(f"{count} skipped: {reason.removeprefix('Skipped: ')}.", yellow=True)
    if CHOSEN != "both":
        say(f"Tests that can use either database ran only on {CHOSEN}. .ci/run uses both.")


def _started(stack, folder, database, env, cold=False):
    server = Server(
        folder, **{"AIVAX_HOOK_KEY": HOOK_KEY} | stack.enter_context(fresh_database(database)) | env
    )
    stack.callback(server.kill)
    return server.start(cold)


@pytest.fixture(scope="session")
def shared_servers():
    return {}


@pytest.fixture(scope="session")
def server_on(tmp_path_factory, shared_servers):
    """The shared server for a kind of database. Each file of tests finds it as it was when it started."""
    # Not at the top: it imports a plugin, which pytest must load first.
    from tests.support.servers.shared_server import SharedServer

    with ExitStack() as stack:

        def shared(database):
            if database not in shared_servers:
                server = _started(stack, tmp_path_factory.mktemp(database), database, {}, cold=True)
                shared_servers[database] = stack.enter_context(closing(SharedServer(server)))
            return shared_servers[database].server

        yield shared


@pytest.fixture(scope="module", autouse=True)
def no_records_of_other_files(shared_servers):
    for shared in shared_servers.values():
        shared.restore_everything()


@pytest.fixture(autouse=True)
def no_settings_of_other_tests(request, shared_servers):
    yield
    if "server_on" in request.fixturenames:
        for shared in shared_servers.values():
            shared.is_used = True
            shared.restore_what_is_installation_wide()


@pytest.fixture(scope="session")
def database(request):
    return getattr(request, "param", MAIN_DATABASE)


@pytest.fixture(scope="session")
def server(server_on, database):
    return server_on(database)


@pytest.fixture(params=DATABASES)
def each_database(request):
    return request.param


@pytest.fixture
def each_server(server_on, each_database):
    """The shared server of each database in turn, whatever AIVAX_TEST_DATABASE says."""
    return server_on(each_database)


@pytest.fixture
def new_server(tmp_path_factory, database):
    """Starts a server for this test alone: `new_server(AIVAX_TURN_TIMEOUT=1)`."""
    with ExitStack() as stack:
        yield lambda database=database, **env: _started(stack, tmp_path_factory.mktemp("own"), database, env)


@pytest.fixture(scope="module")
def new_module_server(tmp_path_factory):
    """Like `new_server`, for a module-scoped fixture whose server several tests share."""
    with ExitStack() as stack:
        yield lambda database=MAIN_DATABASE, **env: _started(
            stack, tmp_path_factory.mktemp("own"), database, env
        )


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def backend():
    """An operator's own service: contextLocation, functions, workers."""
    backend = Loopback()
    yield backend
    backend.close()


@pytest.fixture
def meanwhile():
    """Runs a call on another thread, and returns its future."""
    threads = ThreadPoolExecutor(32)
    yield threads.submit
    threads.shutdown(wait=False, cancel_futures=True)
