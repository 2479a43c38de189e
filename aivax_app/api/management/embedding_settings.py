from fastapi import APIRouter

from aivax_app.api.auth import PRIVATE
from aivax_app.api.bodies import JsonRoute
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.knowledge import embedding_settings
from aivax_app.providers import embeddings
from aivax_app.providers.embeddings import EmbeddingSettings

router = APIRouter(
    prefix="/api/v1/settings/embeddings", tags=["Embeddings"], dependencies=PRIVATE, route_class=JsonRoute
)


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
