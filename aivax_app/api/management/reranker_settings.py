from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.knowledge import reranker_settings
from aivax_app.providers import reranking
from aivax_app.providers.reranking import RerankerSettings

router = private_router("/api/v1/settings/reranker", "Reranker")


@router.get("")
async def read_reranker_settings() -> Envelope[RerankerSettings]:
    return Envelope(data=await reranking.current())


@router.patch("", description="Only what is sent changes. A provider must answer a trial request.")
async def edit_reranker_settings(changes: RerankerSettings) -> Done:
    await reranker_settings.change(changes)
    return done("The reranker was saved.")
