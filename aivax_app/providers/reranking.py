"""The installation's one reranking model, which reads a question with each passage and scores the pair."""

import asyncio
import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import pydantic_core
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from aivax_app.core import load
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import Usage
from aivax_app.core.wire import BlankIsNone, Name, Secret, Url, Wire, none_is
from aivax_app.providers import connection, profiles
from aivax_app.providers.connection import Upstream
from aivax_app.providers.local import reranking_model
from aivax_app.providers.usage import meter, prices
from aivax_app.providers.usage.tokens import estimate_text, reported_usage
from aivax_app.store import secrets, values
from aivax_app.store.database import Db, reads

STORED_AS = "reranker_settings"
USUAL_SECONDS = 5
MAX_SECONDS = 15
BUILT_IN_PASSAGES = 16
PROVIDER_PASSAGES = 50

_MAX_ANSWER_BYTES = 4_000_000
# The built-in model reads 512 tokens a pair. A token is about four bytes of prose, and never less than one.
_PAIR_BYTES = (1500, 900, 480)


def _without_route(address: object) -> object:
    if not isinstance(address, str):
        return address
    return address.strip().rstrip("/").removesuffix("/rerank") or None


class RerankerSettings(Wire):
    base_address: Annotated[Url | None, BeforeValidator(_without_route)] = Field(
        default=None, description="An API with a `/rerank` route. Null chooses the built-in model."
    )
    model_name: Annotated[Name | None, BlankIsNone] = None
    api_key: Annotated[Secret | None, BlankIsNone] = None
    deadline_seconds: Annotated[float, Field(ge=0.1, le=MAX_SECONDS), none_is(USUAL_SECONDS)] = Field(
        default=USUAL_SECONDS, description="After this, a search keeps its first order."
    )

    secrets: ClassVar = {"api_key": "base_address"}

    @property
    def is_built_in(self) -> bool:
        return self.base_address is None

    @property
    def passages(self) -> int:
        """How many of a search's best passages it reads."""
        return BUILT_IN_PASSAGES if self.is_built_in else PROVIDER_PASSAGES


@reads
def current(db: Db) -> RerankerSettings:
    stored = values.get.within(db, STORED_AS)
    return RerankerSettings.model_validate_json(secrets.unseal(stored)) if stored else RerankerSettings()


async def scores(model: RerankerSettings, question: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 1, one for each text. Raises `ProviderFailed`, also at the deadline."""
    if model.is_built_in and reranking_model.status.phase in ("downloading", "converting"):
        raise ProviderFailed(reranking_model.status.describe())
    if model.is_built_in:
        await reranking_model.wake()
    await connection.load()
    try:
        async with load.someone_waits(), asyncio.timeout(model.deadline_seconds):
            if model.base_address is None:
                with reranking_model.in_use():
                    return await _by_built_in(question, texts)
            profile = profiles.resolve(profiles.AUTO, model.base_address)
            target = Upstream(model.base_address, model.model_name or "", model.api_key, profile)
            found = await _ask(target, question, texts)
    except TimeoutError:
        raise ProviderFailed(f"No answer in {model.deadline_seconds:g} s.") from None
    # Hosted providers give probabilities, and llama.cpp's server gives logits.
    return found if all(0 <= score <= 1 for score in found) else list(map(_probability, found))


async def _by_built_in(question: str, texts: Sequence[str]) -> list[float]:
    local = await reranking_model.endpoint()
    target = Upstream(local.base_url, local.model, local.api_key, prices=prices.FREE)

    async def within(size: int) -> list[float]:
        # The end of a follow-up is its newest part.
        asked = question.encode(errors="replace")[-size // 3 :]
        cut = [text.encode(errors="replace")[: size - len(asked)].decode(errors="ignore") for text in texts]
        return list(map(_probability, await _ask(target, asked.decode(errors="ignore"), cut)))

    for size in _PAIR_BYTES[:-1]:
        try:
            return await within(size)
        except ProviderFailed as failure:
            if failure.provider_status != 400:
                raise
    return await within(_PAIR_BYTES[-1])


class _Item(BaseModel):
    index: int
    score: float = Field(validation_alias=AliasChoices("relevance_score", "score"), allow_inf_nan=False)


class _Answer(BaseModel):
    results: list[_Item] = Field(validation_alias=AliasChoices("results", "data"))
    usage: Any = None


async def _ask(target: Upstream, question: str, texts: Sequence[str]) -> list[float]:
    request = {"model": target.model, "query": storable(question), "documents": list(map(storable, texts))}
    body = await connection.post(target, "/rerank", pydantic_core.to_json(request), _MAX_ANSWER_BYTES)
    try:
        answer = _Answer.model_validate_json(body)
    except ValueError:
        raise ProviderFailed("The answer is not a list of scores. Check the base address.") from None
    told = answer.usage if isinstance(answer.usage, dict) else {}
    counted = reported_usage({"prompt_tokens": told.get("prompt_tokens") or told.get("total_tokens")})
    usage = counted or Usage(prompt_tokens=sum(estimate_text(f"{question} {text}") for text in texts))
    await meter.record(target, "rerank", usage, is_estimate=not counted)
    found = {item.index: item.score for item in answer.results}
    if found.keys() != set(range(len(texts))):
        raise ProviderFailed(f"The answer does not hold a score for each of {len(texts)} texts.")
    return [found[at] for at in range(len(texts))]


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
