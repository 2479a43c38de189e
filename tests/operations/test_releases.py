import shutil
import subprocess
import sys

import pytest

from tests.support.installation import RELEASES, server_from, tour
from tests.support.knowledge import COLLECTIONS
from tests.support.servers.server import ROOT, data


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.timeout(300)  # The fixture's embedder has a fixed port, which another test may hold.
def test_the_data_folder_of_each_release_opens_whole(release, tmp_path, embedder, killed_after):
    server, facts = server_from(release, tmp_path, embedder)
    tour(killed_after(server).start(), facts, embedder)

    collection = f"{COLLECTIONS}/{facts['collection']}"
    for source in data(server.api.get(f"{collection}/imports")):
        data(server.api.delete(f"{collection}/imports/{source['id']}"))
    left = data(server.api.get(f"{collection}/documents"))["items"]
    assert sorted(document["name"] for document in left) == ["pots", "returns"]


def test_the_script_does_not_replace_the_folder_of_a_release(tmp_path):
    released = tmp_path / "tests/fixtures/release-7.0.0/facts.json"
    released.parent.mkdir(parents=True)
    released.write_text("{}")
    (tmp_path / "pyproject.toml").write_text('[project]\nversion = "7.0.0"')
    script = shutil.copytree(ROOT / "scripts", tmp_path / "scripts") / "fixture"
    done = subprocess.run([sys.executable, script], env={"PYTHONPATH": ROOT}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "release-7.0.0 exists and is never replaced" in done.stderr
    assert released.read_text() == "{}"
