from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from aivax_app.accounts.keys import ApiKey
from aivax_app.ui.console.pages.accounts.keys import Keys
from tests.support.pages.console import Screen, admin_login
from tests.support.servers.databases import engine_of


@pytest.mark.parametrize(
    ("language", "zone", "written"),
    [("en", "UTC", "Expires Mar 1, 2099"), ("pt", "America/Sao_Paulo", "Expira em 28 de fev. de 2099")],
)
def test_a_day_is_written_in_the_readers_language_and_zone(server, language, zone, written):
    preview = server.new_public_key()[-4:]
    with engine_of(server).begin() as connection:
        expiry = datetime(2099, 3, 1, 1, tzinfo=UTC)
        connection.execute(update(ApiKey).filter_by(preview=preview).values(expires_at=expiry))
    login = f"{admin_login(server)}; aivax_zone={zone}"
    with Screen(server, Keys, "/console/keys", login, language) as screen:
        assert any(written in row["about"] for row in screen.shown["rows"])
