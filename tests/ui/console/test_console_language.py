import json
import subprocess
import sys
from string import Formatter

from aivax_app.ui.console.language import catalogue
from tests.support.servers.server import ROOT


def test_every_string_has_a_translation():
    listed = subprocess.run([sys.executable, ROOT / "scripts/translations"], capture_output=True, text=True)
    assert listed.stdout, listed.stderr
    assert json.loads(listed.stdout) == {}, "Add these to aivax_app/ui/console/portuguese.json."


def test_a_translation_keeps_its_placeholders():
    def placeholders(text):
        return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name}

    for english, portuguese in catalogue().items():
        assert portuguese.strip(), english
        assert placeholders(portuguese) == placeholders(english), english
