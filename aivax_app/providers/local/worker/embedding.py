"""Serves a built-in embedding or reranking model. Run by `supervisor.py`."""

import os
from functools import partial
from pathlib import Path

from aivax_app.providers.local import encoders
from aivax_app.providers.local.worker.parent import ModelError, Parent, run

_FILE = "model.gguf"
_PEAK_DISK_SHARE = 1.3
_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def serve(parent: Parent) -> None:
    # BLAS's threads wait for each other at every step, so they must not compete with chats for a core.
    os.environ |= dict.fromkeys(_THREAD_SETTINGS, str(min(4, (os.cpu_count() or 1) // 2 or 1)))
    # Imported here because they start threads, which must inherit the lowered priority.
    from aivax_app.providers.local.worker.cache import prepared
    from aivax_app.providers.local.worker.encoder_routes import EncoderRoutes
    from aivax_app.providers.local.worker.route import serve_route

    request = parent.request
    path = prepared(request["source"], parent, partial(_build, parent)) / _FILE
    parent.progress("loading")
    try:
        routes = EncoderRoutes(path, request["context_size"])
    except (ValueError, LookupError, OverflowError, MemoryError) as error:
        raise ModelError(f"{path} could not be loaded ({error!r}). Delete it to fetch it again.") from error
    if request["source"] == encoders.CROSS_ENCODER.repository:
        serve_route(parent, "/v1/rerank", routes.rerank)
    else:
        serve_route(parent, "/v1/embeddings", routes.embeddings)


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
