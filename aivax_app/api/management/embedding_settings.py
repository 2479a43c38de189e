from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.knowledge import embedding_settings
from aivax_app.providers import embeddings
from aivax_app.providers.embeddings import EmbeddingSettings

router = private_router("/api/v1/settings/embeddings", "Embeddings")


@router.get("")
async def read_embedding_settings() -> Envelope[EmbeddingSettings]:
    return Envelope(data=await embeddings.current())


@router.patch("", description="Only what is sent changes. Another model indexes every document again.")
async def edit_embedding_settings(changes: EmbeddingSettings) -> Done:
    await embedding_settings.change(changes)
    return done("The embedding model was saved.")


@router.get("/status")
async def read_indexing_status() -> Envelope[embedding_settings.IndexStatus]:
    return Envelope(data=await embedding_settings.status())
