"""The embeddings and rerank requests that the server sends to a built-in search model."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from aivax_app.providers.local.worker.encoder import Encoder, Tokens
from aivax_app.providers.local.worker.model_file import ModelFile
from aivax_app.providers.local.worker.route import Refusal
from aivax_app.providers.local.worker.tokenizer import Tokenizer


class EncoderRoutes:
    def __init__(self, path: Path, max_tokens: int) -> None:
        file = ModelFile(path.open("rb"))
        self._tokenizer = Tokenizer(file.values)
        self._encoder = Encoder(file)
        self._max_tokens = max_tokens

    async def embeddings(self, request: Request) -> Response:
        texts = [self._tokenizer.single(text) for text in (await request.json())["input"]]
        vectors = await self._each(self._encoder.vectors, texts, request)
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        return JSONResponse({"data": data, "usage": _usage(texts)})

    async def rerank(self, request: Request) -> Response:
        asked = await request.json()
        pairs = [self._tokenizer.pair(asked["query"], passage) for passage in asked["documents"]]
        scores = await self._each(self._encoder.scores, pairs, request)
        results = [{"index": at, "relevance_score": score} for at, score in enumerate(scores)]
        return JSONResponse({"results": results, "usage": _usage(pairs)})

    async def _each(
        self, compute: Callable[[Sequence[Tokens]], list[Any]], texts: Sequence[Tokens], request: Request
    ) -> list[Any]:
        """One pass holds at most `max_tokens`, which bounds the memory."""
        if (longest := max(map(len, texts))) > self._max_tokens:
            raise Refusal(400, f"A text has {longest} tokens, and the model takes {self._max_tokens}.")
        results, step = [], self._max_tokens // longest
        for start in range(0, len(texts), step):
            if start and await request.is_disconnected():
                raise Refusal(408, "The caller has left.")
            results += await asyncio.to_thread(compute, texts[start : start + step])
        return results


def _usage(texts: Sequence[Tokens]) -> dict[str, int]:
    return {"prompt_tokens": sum(map(len, texts))}
