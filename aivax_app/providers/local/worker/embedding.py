"""Serves a built-in embedding or reranking model with llama.cpp's server. Run by `supervisor.py`."""

import os
from functools import partial
from pathlib import Path

from aivax_app.providers.local import encoders
from aivax_app.providers.local.worker.parent import ModelError, Parent, run

_FILE = "model.gguf"
_PEAK_DISK_SHARE = 1.3


def serve(parent: Parent) -> object:
    # Imported here because they start threads, which must inherit the lowered priority.
    from aivax_app.providers.local.worker import llama_server
    from aivax_app.providers.local.worker.cache import prepared

    request = parent.request
    path = prepared(request["source"], parent, partial(_build, parent)) / _FILE
    parent.progress("loading")

    params = llama_server.private_parameters(path, request)
    params.embedding = True
    if request["source"] == encoders.CROSS_ENCODER.repository:
        llama_server.serve_reranking(params)
    params.n_batch = params.n_ubatch = request["context_size"]
    params.cache_ram_mib = 0
    # Its threads wait for each other at every layer, so they must not compete with chats for a core.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(4, (os.cpu_count() or 1) // 2 or 1)
    try:
        server = llama_server.start(params)
    except RuntimeError as error:
        raise ModelError(
            f"{path} could not be loaded. Delete it to fetch it again.", quote_log=True
        ) from error
    parent.report("ready", address=server.listening_address, context_size=request["context_size"])
    return server


def _build(parent: Parent, downloads: Path, output: Path) -> None:
    from aivax_app.providers.local.worker import bert
    from aivax_app.providers.local.worker.cache import require_space
    from aivax_app.providers.local.worker.hub import Repository

    parent.progress("downloading")
    try:
        repo = Repository(parent.request["source"], downloads)
        require_space(output, int(repo.size(bert.FILES) * _PEAK_DISK_SHARE))
        repo.fetch_all(bert.FILES, parent)
    except ModelError as error:
        if error.__cause__ is None:
            raise
        # `Repository`'s error names the chat model's setting, which does not apply here.
        raise ModelError(
            f"It could not be downloaded ({str(error.__cause__) or type(error.__cause__).__name__}). "
            "Check the network, or choose a provider."
        ) from error
    pooling = encoders.BY_REPOSITORY.get(repo.id, encoders.MINI_LM).pooling
    bert.convert(downloads, output / _FILE, partial(parent.progress, "converting"), pooling)


if __name__ == "__main__":
    run(serve)
