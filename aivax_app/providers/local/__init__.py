"""Built-in models, which need no provider and no key.

The server imports nothing under `worker/`. That code runs in a child process, so numpy and llama.cpp
never add to the server's memory and their crashes never take it down.

Each child imports this package too, so the settings and the database are imported only when used: they
would cost it 40 MB and half a second.
"""

from aivax_app.providers.local import encoders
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


def _chat_source() -> str:
    from aivax_app.providers.local import chat_source

    return chat_source.current()


def _chat_threads() -> int | None:
    from aivax_app.core.settings import settings

    return settings().local_threads


# It never sleeps: a visitor would wait for gigabytes to load, and for the prompt to be read again.
chat_model = LocalModel(source=_chat_source, threads=_chat_threads)


def _encoder(which: encoders.Encoder) -> LocalModel:
    return LocalModel(
        source=lambda: which.repository,
        worker="aivax_app.providers.local.worker.embedding",
        context_size=512,
        sleeps=True,
    )


embedding_models = {name: _encoder(which) for name, which in encoders.EMBEDDERS.items()}
embedding_model = embedding_models[encoders.MINI_LM.name]
reranking_model = _encoder(encoders.CROSS_ENCODER)
