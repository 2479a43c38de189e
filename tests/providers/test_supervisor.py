import pytest

from aivax_app.core.errors import ProviderFailed
from aivax_app.providers.local.supervisor import LocalModel


@pytest.mark.anyio
async def test_a_killed_worker_of_another_kind_does_not_blame_the_chat_model(tmp_path, monkeypatch):
    (tmp_path / "starved.py").write_text("import signal\nsignal.raise_signal(signal.SIGKILL)\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ProviderFailed) as failure:
        await LocalModel(lambda: "whisper", worker="starved").endpoint()
    assert "out of memory" in failure.value.cause
    assert "AIVAX_LOCAL_MODEL" not in failure.value.cause
