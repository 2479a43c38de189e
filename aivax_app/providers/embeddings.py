"""The installation's one embedding model. A vector is float32 bytes, scaled to length one."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import pydantic_core
from pydantic import BaseModel, BeforeValidator, Field

from aivax_app.core import load
from aivax_app.core.errors import ProviderFailed, ProviderOverloaded
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import Usage
from aivax_app.core.settings import settings
from aivax_app.core.wire import BlankIsNone, Name, Secret, Url, Wire
from aivax_app.providers import connection, profiles
from aivax_app.providers.connection import Upstream, post
from aivax_app.providers.local import LocalModel, embedding_models, encoders
from aivax_app.providers.usage import meter, prices
from aivax_app.providers.usage.tokens import estimate_text, reported_usage
from aivax_app.store import secrets, values
from aivax_app.store.database import Db, reads

logger = logging.getLogger(__name__)

STORED_AS = "embedding_settings"
BUILT_IN_TAG = encoders.MINI_LM.name
"""The built-in model of settings that name none."""
RECOMMENDED = encoders.GRANITE.name
QUERY_SECONDS = 3
REQUEST_SECONDS = 60
PAUSE_AFTER_FAILURE_SECONDS = 10

Outcome = Literal["worked", "failed"]

# An upgrade stores the built-in model that the installation's vectors were made with under this name.
_KEPT_AS = "built_in_embedder"
_MAX_CHARACTERS = 2000
_MAX_ANSWER_BYTES = 32_000_000
_SURE_TO_FIT_CHARACTERS = 250
_GIVE_WAY_SECONDS = 0.5
_ABOUT_THE_TEXT = (400, 413, 422)

_pauses: dict[str, tuple[float, str]] = {}
"""By model tag: the time until which searches skip the model, and the failure that caused it."""
_outcomes: set[Outcome] = set()


class TextRefused(ProviderFailed):
    """The provider works, but refused this text."""


def _without_route(address: object) -> object:
    if not isinstance(address, str):
        return address
    return address.strip().rstrip("/").removesuffix("/embeddings") or None


class EmbeddingSettings(Wire):
    base_address: Annotated[Url | None, BeforeValidator(_without_route)] = Field(
        default=None, description="An OpenAI-compatible API. Null chooses the built-in model."
    )
    model_name: Annotated[Name | None, BlankIsNone] = Field(
        default=None,
        description=f"The provider's model, or a built-in one: {' or '.join(encoders.EMBEDDERS)}.",
    )
    api_key: Annotated[Secret | None, BlankIsNone] = None

    secrets: ClassVar = {"api_key": "base_address"}

    @property
    def is_built_in(self) -> bool:
        return self.base_address is None

    @property
    def local(self) -> LocalModel:
        """Only for a built-in model."""
        return embedding_models[self.tag]

    def similarity(self, cosine: float) -> float:
        """Stretched so that unrelated texts score 0, and a minimum score suits either built-in model."""
        unrelated = encoders.EMBEDDERS[self.tag].unrelated if self.is_built_in else 0
        return (cosine - unrelated) / (1 - unrelated)

    def hosted(self) -> Upstream:
        address = self.base_address or ""
        return Upstream(
            address, self.model_name or "", self.api_key, profiles.resolve(profiles.AUTO, address)
        )

    @property
    def tag(self) -> str:
        """Identifies its vector space. Has the address, as two providers may use one name for two models."""
        if self.base_address is None:
            return self.model_name if self.model_name in encoders.EMBEDDERS else BUILT_IN_TAG
        return f"{self.model_name}@{hashlib.sha256(self.base_address.encode()).hexdigest()[:8]}"


@reads
def current(db: Db) -> EmbeddingSettings:
    if stored := values.get.within(db, STORED_AS):
        return EmbeddingSettings.model_validate_json(secrets.unseal(stored))
    given = settings()
    if not given.embedding_url:
        return EmbeddingSettings(model_name=values.get.within(db, _KEPT_AS) or RECOMMENDED)
    return EmbeddingSettings(
        base_address=str(given.embedding_url), model_name=given.embedding_model, api_key=given.embedding_key
    )


async def for_queries(model: EmbeddingSettings, texts: Sequence[str]) -> list[bytes] | None:
    """None while the model is downloading, down or slow: a chat goes on without it."""
    try:
        return await query_vectors(model, texts)
    except ProviderFailed:
        return None


async def query_vectors(model: EmbeddingSettings, texts: Sequence[str]) -> list[bytes]:
    """As `for_queries`, but raises `ProviderFailed` with the cause."""
    until, cause = _pauses.get(model.tag, (0, ""))
    if time.monotonic() < until:
        raise ProviderFailed(cause)
    if model.is_built_in and model.local.status.phase in ("downloading", "converting"):
        raise ProviderFailed(model.local.status.describe())
    if model.is_built_in:
        await model.local.wake()
    await connection.load()
    try:
        async with load.someone_waits(), asyncio.timeout(QUERY_SECONDS):
            vectors = await _shortened_to_fit(model, texts)
        _outcomes.add("worked")
        return vectors
    except TextRefused as refusal:
        cause = refusal.cause
    except (ProviderFailed, TimeoutError) as error:
        cause = error.cause if isinstance(error, ProviderFailed) else f"No answer in {QUERY_SECONDS} s."
        if not model.is_built_in or model.local.status.phase == "failed":
            _pauses[model.tag] = (time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS, cause)
    _outcomes.add("failed")
    logger.warning("Searching by words alone, because the embedding model failed: %s", cause)
    raise ProviderFailed(cause)


def take_outcomes() -> set[Outcome]:
    """How this process's requests have ended since the last call."""
    taken = set(_outcomes)
    _outcomes.clear()
    return taken


async def for_storage(
    model: EmbeddingSettings, texts: Sequence[str], *, suspect: bool = False
) -> list[bytes | ProviderFailed]:
    """A vector for each text, or why that text was refused. Raises when the model itself is failing.

    With `suspect`, a server error is blamed on the text if the model still answers for another.
    """
    # The built-in model takes one request at a time, and a query should not wait behind a batch.
    if len(texts) == 1 or not model.is_built_in:
        await load.give_way(_GIVE_WAY_SECONDS)
        try:
            vectors = await (_shortened_to_fit if len(texts) == 1 else _embed)(model, texts)
            _outcomes.add("worked")
            return [*vectors]
        except ProviderFailed as failure:
            _outcomes.add("failed")
            if isinstance(failure, ProviderOverloaded) or not (suspect or isinstance(failure, TextRefused)):
                raise
            await probe(model)
            if len(texts) == 1:
                return [failure]
    halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    return [result for half in halves for result in await for_storage(model, half, suspect=suspect)]


async def probe(model: EmbeddingSettings) -> None:
    await _embed(model, ["Hello"])


async def _shortened_to_fit(model: EmbeddingSettings, texts: Sequence[str]) -> list[bytes]:
    """Halves the texts until the model accepts them, since we cannot count its tokens."""
    length = min(_MAX_CHARACTERS, max(map(len, texts)))
    while True:
        try:
            return await _embed(model, [text[:length] for text in texts])
        except TextRefused:
            if length <= _SURE_TO_FIT_CHARACTERS:
                raise
            length //= 2


async def _embed(model: EmbeddingSettings, texts: Sequence[str]) -> list[bytes]:
    if not model.is_built_in:
        return await _embed_at(model.hosted(), model.tag, texts)
    with model.local.in_use():
        local = await model.local.endpoint()
        target = Upstream(local.base_url, local.model, local.api_key, prices=prices.FREE)
        return await _embed_at(target, model.tag, texts)


async def _embed_at(target: Upstream, tag: str, texts: Sequence[str]) -> list[bytes]:
    request = {"model": target.model, "input": [storable(text[:_MAX_CHARACTERS]) for text in texts]}
    answer = await _post(target, pydantic_core.to_json(request))
    vectors, counted = await asyncio.to_thread(_read_answer, answer, len(texts))
    usage = counted or Usage(prompt_tokens=sum(map(estimate_text, request["input"])))
    await meter.record(target, "embedding", usage, is_estimate=not counted)
    _pauses.pop(tag, None)
    return vectors


async def _post(target: Upstream, body: bytes) -> bytes:
    try:
        async with asyncio.timeout(REQUEST_SECONDS):
            return await post(target, "/embeddings", body, _MAX_ANSWER_BYTES)
    except TimeoutError:
        raise ProviderOverloaded(f"The provider did not answer in {REQUEST_SECONDS} s.") from None
    except ProviderFailed as failure:
        # llama.cpp calls a long input a server error.
        if failure.provider_status in _ABOUT_THE_TEXT or "too large to process" in failure.cause:
            raise TextRefused(failure.cause) from None
        raise


class _Item(BaseModel):
    index: int = 0
    embedding: list[float] = Field(min_length=1, max_length=16_000)  # The most that pgvector holds.


class _Answer(BaseModel):
    data: list[_Item]
    usage: Any = None


def _read_answer(answer: bytes, count: int) -> tuple[list[bytes], Usage | None]:
    import numpy as np

    try:
        read = _Answer.model_validate_json(answer)
        items = sorted(read.data, key=lambda item: item.index)
        matrix = np.array([item.embedding for item in items], "<f4")
    except ValueError:
        raise ProviderFailed("The answer is not a list of embeddings. Check the base address.") from None
    if len(matrix) != count or not np.isfinite(matrix).all():
        raise ProviderFailed(f"The answer does not hold a usable embedding for each of {count} texts.")
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-12)
    told = read.usage if isinstance(read.usage, dict) else {}
    counted = reported_usage({"prompt_tokens": told.get("prompt_tokens") or told.get("total_tokens")})
    return [row.tobytes() for row in matrix], counted
