import pytest

from tests.conftest import CHOSEN, MAIN_DATABASE
from tests.support import messengers

CASES = [(kind, MAIN_DATABASE) for kind in messengers.ALL]
if CHOSEN == "both":
    # All messengers use the same tables and queries, so one is enough on the second database.
    CASES.append((messengers.Kapso, "postgres"))


@pytest.fixture
def new_messenger():
    """`new_messenger(Telegram)`: a provider's double, not yet connected."""
    made = []
    yield lambda kind: made.append(kind()) or made[-1]
    for double in made:
        double.close()


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0].name}-{case[1]}")
def messenger(request, new_messenger, server_on):
    """Each messenger in turn, not yet connected. `messenger.server` is the server to connect it to."""
    kind, database = request.param
    double = new_messenger(kind)
    double.server = server_on(database)
    return double


@pytest.fixture
def telegram(new_messenger):
    return new_messenger(messengers.Telegram)


@pytest.fixture
def kapso(new_messenger):
    return new_messenger(messengers.Kapso)
