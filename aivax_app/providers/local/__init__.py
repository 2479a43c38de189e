"""Built-in models, which need no provider and no key.

The server imports only `status` and `supervisor`. Everything under `worker/` runs in a child process, so
numpy and llama.cpp never add to the server's memory and their crashes never take it down.
"""

from aivax_app.core.settings import settings
from aivax_app.providers.local.status import ModelStatus
from aivax_app.providers.local.supervisor import LocalEndpoint, LocalModel

__all__ = ["LocalEndpoint", "LocalModel", "ModelStatus", "chat_model", "embedding_model"]

chat_model = LocalModel(source=lambda: settings().local_model, threads=lambda: settings().local_threads)
embedding_model = LocalModel(
    source=lambda: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    worker="aivax_app.providers.local.worker.embedding",
    context_size=512,
)
