import json
from string import Formatter

import pytest

from aivax_app.chat.clients.strings import strings_for
from tests.support.servers.server import ROOT

FOLDER = ROOT / "aivax_app/chat/clients/catalogues"


def blanks(path):
    strings = json.loads(path.read_bytes())
    assert all(strings.values())
    assert strings["direction"] in ("ltr", "rtl")
    return {key: {name for _, name, _, _ in Formatter().parse(strings[key]) if name} for key in strings}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_catalogue_has_every_key_and_placeholder(path):
    assert blanks(path) == blanks(FOLDER / "en.json")


@pytest.mark.parametrize(
    ("setting", "browser", "chosen"),
    [
        (None, "pt-PT,en;q=0.8", "pt-BR"),
        (None, "zz, es-419;q=0.9", "es"),
        (None, "", "en"),
        ("pt_br", "es", "pt-BR"),
        ("AR-eg", "es", "ar"),
        ("zz", "es", "es"),
    ],
)
def test_the_setting_comes_before_the_browser(setting, browser, chosen):
    assert strings_for(setting, browser)["language"] == chosen
