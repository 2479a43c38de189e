import pytest

from tests.support.installation import RELEASES, server_from, tour


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.timeout(300)  # It may have to wait for the embedder's port.
def test_the_data_folder_of_each_release_opens_whole(release, tmp_path, embedder, killed_after):
    server, facts = server_from(release, tmp_path, embedder)
    tour(killed_after(server).start(), facts, embedder)
