import pytest

from tests.support import messengers


@pytest.fixture
def new_messenger():
    """`new_messenger(Telegram)`: a provider's double, not yet connected."""
    made = []
    yield lambda kind: made.append(kind()) or made[-1]
    for double in made:
        double.close()


@pytest.fixture(params=messengers.ALL, ids=lambda kind: kind.name)
def messenger(request, new_messenger):
    return new_messenger(request.param)


@pytest.fixture
def telegram(new_messenger):
    return new_messenger(messengers.Telegram)


@pytest.fixture
def kapso(new_messenger):
    return new_messenger(messengers.Kapso)
