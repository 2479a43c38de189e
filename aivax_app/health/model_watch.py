"""The chore that raises an alert for a model that is ending or gone, and clears it.

Each replica asks for itself. The alert is a row, so it is still raised once.
"""

import asyncio
from dataclasses import dataclass
from time import monotonic
from typing import Any

from sqlalchemy import func, select
from sqlmodel import col

from aivax_app.chat.tables import ChatClient
from aivax_app.gateway.gateways import Gateway
from aivax_app.health import models_in_use
from aivax_app.health.models_in_use import Standing, Survey, Use
from aivax_app.monitoring import alerts
from aivax_app.providers import embeddings
from aivax_app.store.database import Db, reads
from aivax_app.store.values import Value

_EVERY_SECONDS = 6 * 3600
_AFTER_NO_ANSWER_SECONDS = 3600
_SECOND_LOOK_SECONDS = 60
_AT_ONCE = 8
_OWNER_FIELDS = {"chat": "gatewayId", "transcription": "gatewayId", "speech": "clientId"}

_SETTINGS_STAMP: Any = select(
    *(
        select(aggregate).scalar_subquery()
        for table in (Gateway, ChatClient)
        for aggregate in (func.max(table.updated_at), func.count(col(table.id)), func.sum(table.revision))
    ),
    select(col(Value.value)).where(col(Value.name) == embeddings.STORED_AS).scalar_subquery(),
)


@dataclass
class _Watched:
    use: Use
    due: float
    was_unlisted: bool = False


class Watch:
    def __init__(self) -> None:
        self._watched: dict[str, _Watched] = {}
        self._stamp: object = None
        self._has_started = False

    async def check_models(self) -> None:
        # The first call comes during start-up, so it is skipped to keep the start fast.
        if not self._has_started:
            self._has_started = True
            return
        if (stamp := await _settings_stamp()) != self._stamp:
            await self._follow(await models_in_use.uses())
            self._stamp = stamp
        due = [one for one in self._watched.values() if one.due <= monotonic()]
        survey = Survey()
        await asyncio.gather(*(_check(one, survey) for one in due[:_AT_ONCE]))

    async def _follow(self, uses: list[Use]) -> None:
        earlier, self._watched = self._watched, {}
        for use in uses:
            if _has_key(use) or models_in_use.announced_end(use.upstream):
                known = earlier.get(use.id)
                self._watched[use.id] = (
                    known if known and known.use == use else _Watched(use, _first_due(use))
                )
        await alerts.keep_models({use.id for use in uses})


def _has_key(use: Use) -> bool:
    """The provider is asked only if there is a key: a gateway without one may be just a draft."""
    return bool(use.upstream.api_key or use.upstream.headers)


def _first_due(use: Use) -> float:
    """A self-hosted server is checked later: it has no shutdown dates, and may still be loading the model."""
    return monotonic() + (_SECOND_LOOK_SECONDS if use.upstream.profile.name == "Generic" else 0)


@reads
def _settings_stamp(db: Db) -> object:
    return tuple(db.exec(_SETTINGS_STAMP).one())


async def _check(watched: _Watched, survey: Survey) -> None:
    watched.due = monotonic() + _AFTER_NO_ANSWER_SECONDS
    if _has_key(watched.use):
        standing = await survey.standing(watched.use, may_call=watched.was_unlisted)
    else:
        standing = models_in_use.by_date(models_in_use.announced_end(watched.use.upstream))
    watched.was_unlisted = standing.state == "unlisted"
    if watched.was_unlisted:
        watched.due = monotonic() + _SECOND_LOOK_SECONDS
    elif standing.state != "unknown":
        await _record(watched.use, standing)
        watched.due = monotonic() + _EVERY_SECONDS


async def _record(use: Use, standing: Standing) -> None:
    if not standing.is_trouble:
        await alerts.model_is_served(use.id)
        return
    details = {
        "purpose": use.purpose,
        "modelName": use.upstream.model,
        "shutdownDate": standing.ends and standing.ends.isoformat(),
    }
    if use.owner_id:
        details |= {_OWNER_FIELDS[use.purpose]: use.owner_id, "name": use.owner}
    kind = alerts.Kind.MODEL_GONE if standing.state == "gone" else alerts.Kind.MODEL_ENDING
    await alerts.model_in_trouble(kind, use.id, details, standing.describe(use))
