"""Changing the model behind the `smart` reranker."""

import json

from aivax_app.accounts import audit
from aivax_app.core import masks
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.wire import invalid_field
from aivax_app.providers import reranking
from aivax_app.providers.local import reranking_model
from aivax_app.providers.reranking import RerankerSettings
from aivax_app.store import secrets, values
from aivax_app.store.database import Db, writes


async def change(changes: RerankerSettings) -> RerankerSettings:
    """Tests a provider before saving, since searches would hide its failure by keeping their first order."""
    old = await reranking.current()
    model = old.merged(changes)
    if model.is_built_in:
        if changes.model_name and "base_address" not in changes.model_fields_set:
            raise invalid_field("baseAddress", "Give the address of the provider that has this model.")
        model = RerankerSettings(deadline_seconds=model.deadline_seconds)
    elif not model.model_name:
        raise invalid_field("modelName", "Name the provider's reranking model.")
    else:
        model = masks.merged(old, changes)
        patient = model.model_copy(update={"deadline_seconds": reranking.MAX_SECONDS})
        try:
            await reranking.scores(patient, "Hello", ["Hello", "Goodbye"])
        except ProviderFailed as failure:
            raise invalid_field("baseAddress", failure.cause) from None
        await reranking_model.close()
    await _store(old, model)
    return model


@writes
def _store(db: Db, old: RerankerSettings, model: RerankerSettings) -> None:
    audit.record_edit(
        db, "reranker.updated", "", json.loads(old.to_storage()), json.loads(model.to_storage())
    )
    values.put.within(db, reranking.STORED_AS, secrets.seal(model.to_storage()))
