"""Raises an alert while the embedding model fails. Searches fall back to words, which hides the failure."""

import asyncio
from time import monotonic

from aivax_app.core.errors import ProviderFailed
from aivax_app.monitoring import alerts
from aivax_app.providers import embeddings

RECHECK_SECONDS = 30


class Watch:
    def __init__(self) -> None:
        self._recheck_at = 0.0

    async def check_embeddings(self) -> None:
        """Confirms a failure with a trial request, so that one slow or refused question raises no alert."""
        outcomes, is_due = embeddings.take_outcomes(), monotonic() >= self._recheck_at
        if not (outcomes or is_due):
            return
        self._recheck_at = monotonic() + RECHECK_SECONDS
        if "failed" not in outcomes and await alerts.embedding_failure() is None:
            return
        model = await embeddings.current()
        if not model.is_built_in:
            cause = await _trial(model)
        elif (status := model.local.status).phase in ("ready", "asleep", "failed"):
            cause = status.describe() if status.phase == "failed" else None
        else:
            return  # It is starting, and will tell how that went.
        if cause is None:
            await alerts.clear(alerts.EMBEDDING_MODEL)
        elif model == await embeddings.current():
            await alerts.embeddings_failed(model.model_name or model.tag, cause)


async def _trial(model: embeddings.EmbeddingSettings) -> str | None:
    """The cause of the failure, or None. The timeout is the same as for a search's question."""
    try:
        await asyncio.wait_for(embeddings.probe(model), embeddings.QUERY_SECONDS)
    except ProviderFailed as failure:
        return failure.cause
    except TimeoutError:
        return f"No answer in {embeddings.QUERY_SECONDS} s."
    return None
