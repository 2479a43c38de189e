"""Leaves out the sampling settings that a model does not take, by its profile or its past refusals."""

import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy import delete
from sqlmodel import SQLModel, col, select

from aivax_app.core.errors import ProviderFailed
from aivax_app.providers.connection import Upstream
from aivax_app.providers.profiles import Api, Profile, matches
from aivax_app.store.columns import created, json_object, now, text
from aivax_app.store.database import Db, insert, reads, writes

REMEMBERED_FOR = timedelta(days=30)

_CACHE_SECONDS = 60
_UNSUPPORTED = re.compile(
    r"unsupported|n[o']t (be )?(support|allow|permit|enabl|recogni[sz])|no longer supported|deprecated"
    r"|cannot|only the default|unknown (name|field|param)|unrecognized|unexpected keyword|extra_forbidden",
    re.IGNORECASE,
)
# Such an error is about the value, which the operator can correct, so the setting is not left out.
_OUT_OF_RANGE = re.compile(
    r"(greater|less|larger|more|smaller) than|at (most|least)|exceed|between|range|maximum"
    "|too (large|many|long)",
    re.IGNORECASE,
)
# How the Responses API, Gemini and older servers spell them.
_SPELLINGS = {
    "max_completion_tokens": "max_?(completion_|output_?)?tokens",
    "reasoning_effort": "reasoning[_.]effort|thinking[_ ]?(level|budget)|support thinking",
    "stop": "stop(_?sequences)?",
}
# For these settings a model may refuse one value and accept another.
_CHOICES = ("reasoning_effort", "verbosity")
_LIMIT = "max_completion_tokens"
_NOT_IN_RESPONSES = ("presence_penalty", "frequency_penalty")


@dataclass(frozen=True)
class Notice:
    kind: Literal["unsupported", "refused"]
    setting: str
    cause: str = ""
    """The provider's refusal."""
    instead: str = ""
    """The older name under which the setting is sent, if it is not left out."""

    def __str__(self) -> str:
        if self.kind == "unsupported":
            return f"This model does not take {self.setting}, so it was left out."
        outcome = f"sent as {self.instead}" if self.instead else "left out"
        return f"This model has refused {self.setting}, so it was {outcome}. {self.cause}"


class RefusedSetting(SQLModel, table=True):
    __tablename__ = "refused_setting"  # pyright: ignore[reportAssignmentType]

    upstream: str = text(primary_key=True)
    setting: str = text(primary_key=True)
    # The refusal applies only when these settings are sent too: with this value or, for null, with any.
    condition: dict[str, Any] = json_object()
    cause: str = text()
    refused_at: datetime = created()

    def holds_for(self, options: dict[str, Any]) -> bool:
        return all(
            name in options and value in (None, options[name]) for name, value in self.condition.items()
        )


_cached: dict[str, tuple[float, list[RefusedSetting]]] = {}


class Settings:
    """The fields of one call. A gateway's `sampling` may be left out; the caller's `options` never are."""

    def __init__(
        self,
        upstream: Upstream,
        sampling: dict[str, Any],
        options: dict[str, Any],
        tell: Callable[[Notice], None],
        api: Api | None = None,
    ) -> None:
        self.sent = sampling | options
        self.sends_stops = "stop" not in unsupported(upstream.profile, upstream.model)
        self._upstream, self._tell = upstream, tell
        self._api: Api = api or upstream.api or upstream.profile.api
        self._optional = [name for name in sampling if name not in options]
        self._new_refusals: list[RefusedSetting] = []

    async def leave_out_known(self, *, afresh: bool = False) -> None:
        upstream = self._upstream
        self._leave_out_unsupported(unsupported(upstream.profile, upstream.model))
        for refused in await _remembered(upstream.identity, afresh) if self._changeable() else ():
            if refused.setting in self._changeable() and refused.holds_for(self.sent):
                self._leave_out(Notice("refused", refused.setting, refused.cause))

    def leave_out_unfit_for(self, api: Api) -> None:
        self._api = api
        if api == "Responses":
            self._leave_out_unsupported(_NOT_IN_RESPONSES)
        elif self.sent.get("tools") and self.sent.get("reasoning_effort") != "none":
            cannot_reason = matches(self._upstream.profile.tools_need_no_reasoning, self._upstream.model)
            self._leave_out_unsupported(["reasoning_effort"] if cannot_reason else [])

    def leave_out_refused(self, failure: ProviderFailed) -> bool:
        """Drops the setting that `failure` blames, or the last of several. Returns whether to retry."""
        named = named_by(failure, self.sent.keys() - {"tools"})
        blamed = next((name for name in reversed(self._changeable()) if name in named), None)
        if blamed is None:
            return False
        condition = {name: self.sent[name] if name in _CHOICES else None for name in named}
        self._new_refusals.append(
            RefusedSetting(
                upstream=self._upstream.identity, setting=blamed, condition=condition, cause=failure.cause
            )
        )
        self._leave_out(Notice("refused", blamed, failure.cause))
        return True

    async def remember_refusals(self) -> None:
        """Call it after the retry succeeds, which shows that the dropped settings were the cause."""
        if self._new_refusals:
            await _store(self._new_refusals)
            _cached.pop(self._upstream.identity, None)

    def _changeable(self) -> list[str]:
        """The settings that may be dropped, plus a caller's token limit if it can be sent as `max_tokens`."""
        return [*self._optional, *([_LIMIT] if _LIMIT in self.sent and self._has_older_name(_LIMIT) else [])]

    def _has_older_name(self, name: str) -> bool:
        return (
            name == _LIMIT and self._api == "ChatCompletions" and name not in self._upstream.profile.renamed
        )

    def _leave_out_unsupported(self, names: Collection[str]) -> None:
        for name in [name for name in self._optional if name in names]:
            self._leave_out(Notice("unsupported", name))

    def _leave_out(self, notice: Notice) -> None:
        name = notice.setting
        self._optional = [other for other in self._optional if other != name]
        if name == "stop":
            # The adapter then applies them itself, so nothing is lost.
            self.sends_stops = False
            return
        value = self.sent.pop(name)
        if self._has_older_name(name):
            self.sent["max_tokens"], notice = value, replace(notice, instead="max_tokens")
        self._tell(notice)


async def of(upstream: Upstream, sampling: dict[str, Any]) -> list[Notice]:
    """The notices that a call with these settings would get now."""
    found: list[Notice] = []
    settings = Settings(upstream, sampling, {}, found.append)
    await settings.leave_out_known(afresh=True)
    if upstream.api:
        settings.leave_out_unfit_for(upstream.api)
    return found


@lru_cache(maxsize=256)
def unsupported(profile: Profile, model: str) -> frozenset[str]:
    return frozenset(
        name for one in profile.unsupported if matches(one.models, model) for name in one.settings
    )


def named_by(failure: ProviderFailed, settings: Collection[str]) -> list[str]:
    """Those of `settings` that this failure calls unsupported."""
    if failure.provider_status not in (400, 422) or not _UNSUPPORTED.search(failure.cause):
        return []
    if failure.kind == "overflow" or _OUT_OF_RANGE.search(failure.cause):
        return []

    def found_in(words: str) -> list[str]:
        spelt = {name: _SPELLINGS.get(name, re.escape(name).replace("_", "_?")) for name in settings if name}
        return [name for name in spelt if re.search(rf"\b({spelt[name]})\b", words, re.IGNORECASE)]

    return found_in(failure.param or "") or found_in(failure.cause)


async def forget(upstream: Upstream) -> None:
    await _delete(upstream.identity)
    _cached.pop(upstream.identity, None)


async def _remembered(identity: str, afresh: bool) -> list[RefusedSetting]:
    read_at, refusals = _cached.get(identity, (0.0, []))
    if afresh or not read_at or time.monotonic() - read_at > _CACHE_SECONDS:
        refusals = await _stored(identity)
        _cached[identity] = time.monotonic(), refusals
    return refusals


@reads
def _stored(db: Db, identity: str) -> list[RefusedSetting]:
    is_recent = RefusedSetting.refused_at > now() - REMEMBERED_FOR
    return list(db.exec(select(RefusedSetting).where(RefusedSetting.upstream == identity, is_recent)))


@writes
def _store(db: Db, refusals: list[RefusedSetting]) -> None:
    db.exec(delete(RefusedSetting).where(col(RefusedSetting.refused_at) <= now() - REMEMBERED_FOR))
    for values in (one.model_dump() for one in refusals):
        statement = insert(RefusedSetting).values(values)
        db.exec(statement.on_conflict_do_update(index_elements=["upstream", "setting"], set_=values))


@writes
def _delete(db: Db, identity: str) -> None:
    db.exec(delete(RefusedSetting).filter_by(upstream=identity))
