"""Built-in models, which need no provider and no key.

The server imports nothing under `worker/`. That code runs in a child process, so numpy and llama.cpp
never add to the server's memory and their crashes never take it down.
"""

from aivax_app.core.settings import settings
from aivax_app.providers.local import chat_source, encoders
from aivax_app.providers.local.status import ModelStatus
from aivax_app.providers.local.supervisor import LocalEndpoint, LocalModel

__all__ = [
    "LocalEndpoint",
    "LocalModel",
    "ModelStatus",
    "chat_model",
    "embedding_model",
    "embedding_models",
    "reranking_model",
]

chat_model = LocalModel(source=chat_source.current, threads=lambda: settings().local_threads)


def _encoder(which: encoders.Encoder) -> LocalModel:
    return LocalModel(
        source=lambda: which.repository, worker="aivax_app.providers.local.worker.embedding", context_size=512
    )


embedding_models = {name: _encoder(which) for name, which in encoders.EMBEDDERS.items()}
embedding_model = embedding_models[encoders.MINI_LM.name]
reranking_model = _encoder(encoders.CROSS_ENCODER)
