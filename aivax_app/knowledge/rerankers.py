"""Maps AIVAX's `reranker` values to our search modes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from aivax_app.knowledge.search import Mode


def _ours(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    if name.strip().lower() == "smart":
        raise ValueError("The smart reranker is not supported by this server. Use rrf, lexical or none.")
    return name.strip().lower() or "rrf"


Reranker = Annotated[Literal["rrf", "lexical", "none"], BeforeValidator(_ours)]

MODES: dict[Reranker, Mode] = {"rrf": "hybrid", "lexical": "text", "none": "embeddings"}
