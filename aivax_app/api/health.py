"""The liveness probe (/healthz) and the readiness probe (/readyz)."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError

from aivax_app.core.settings import settings
from aivax_app.store import live, outages, values
from aivax_app.store.database import is_postgres

router = APIRouter(tags=["Health"])

_FRESH_SECONDS = 1


class _Check:
    """A cached check. Callers share one attempt, so that they cannot pile up behind a server that hangs."""

    def __init__(self, ask: Callable[[], Awaitable[bool]], patience: float) -> None:
        self._ask, self._patience = ask, patience
        self._answer: asyncio.Future[bool] | None = None
        self._asked_at = -math.inf

    async def passes(self) -> bool:
        is_stale = time.monotonic() - self._asked_at > _FRESH_SECONDS
        if self._answer is None or (self._answer.done() and is_stale):
            self._answer, self._asked_at = asyncio.ensure_future(self._ask()), time.monotonic()
        answer = self._answer
        await asyncio.wait([answer], timeout=self._patience)
        return answer.done() and answer.result()


async def _database_answers() -> bool:
    try:
        await values.get("")
    except DBAPIError:
        return False
    return True


_database = _Check(_database_answers, patience=2)
_disk = _Check(lambda: asyncio.to_thread(outages.disk_has_room), patience=2)
# A short timeout, or an unresponsive Redis would make the probe time out on a replica that works.
_redis = _Check(live.is_reachable, patience=0.5)
_is_draining = False


def begin_draining() -> None:
    global _is_draining
    _is_draining = True


async def dependencies() -> dict[str, bool]:
    checks = {"database": _database, "disk": _disk} | ({"redis": _redis} if settings().redis_url else {})
    return dict(zip(checks, await asyncio.gather(*(one.passes() for one in checks.values())), strict=True))


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable", "draining"]
    checks: dict[str, bool]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", summary="200 while the process runs")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", summary="200 while it should be sent requests", responses={503: {"model": Readiness}})
async def readyz(response: Response) -> Readiness:
    checks = {} if _is_draining else await dependencies()
    if _is_draining or not checks["database"] or not (checks["disk"] or is_postgres()):
        response.status_code = 503
        return Readiness(status="draining" if _is_draining else "unavailable", checks=checks)
    # Still 200: replicas can chat without Redis or the shared folder, and a 503 would withdraw them all.
    return Readiness(status="ready" if all(checks.values()) else "degraded", checks=checks)
