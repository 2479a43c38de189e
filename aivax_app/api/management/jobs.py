from typing import Annotated

from fastapi import Path, Query
from pydantic import Field

from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.core.wire import Wire
from aivax_app.health import background_work

router = private_router("/api/v1/jobs", "Background work")

JobId = Annotated[int, Path(ge=1, lt=2**53)]


class Release(Wire):
    set_aside_earlier: bool = Field(False, description="Keep back the work that was waiting in the backup.")


class Retried(Wire):
    retried: int


@router.get("", description="How much work waits or is set aside, and whether it is held.")
async def read_jobs() -> Envelope[background_work.Overview]:
    return Envelope(data=await background_work.overview())


@router.get("/set-aside", description="The work that kept failing, latest first.")
async def list_set_aside(
    limit: Annotated[int, Query(ge=1, le=200)] = 50, offset: Annotated[int, Query(ge=0, le=10_000)] = 0
) -> Envelope[list[background_work.SetAside]]:
    return Envelope(data=await background_work.latest_set_aside(limit, offset))


@router.post("/set-aside/retry")
async def retry_all_jobs() -> Envelope[Retried]:
    return Envelope(data=Retried(retried=await background_work.retry_all()))


@router.post("/set-aside/{kind}/{job_id}/retry")
async def retry_job(kind: str, job_id: JobId) -> Done:
    await background_work.retry(kind, job_id)
    return done("It was queued again.")


@router.delete("/set-aside/{kind}/{job_id}")
async def discard_job(kind: str, job_id: JobId) -> Done:
    await background_work.discard(kind, job_id)
    return done("It was discarded.")


@router.post("/release", description="Lets outgoing work go on after a restore.")
async def release_jobs(release: Release | None = None) -> Done:
    await background_work.release(set_aside_earlier=bool(release and release.set_aside_earlier))
    return done("Outgoing work was released.")
