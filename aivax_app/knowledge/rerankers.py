"""Maps AIVAX's `reranker` values to our search modes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from aivax_app.knowledge.search import Mode


def _ours(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    return name.strip().lower() or "rrf"


Reranker = Annotated[Literal["rrf", "smart", "lexical", "none"], BeforeValidator(_ours)]

MODES: dict[Reranker, Mode] = {"rrf": "hybrid", "smart": "reranked", "lexical": "text", "none": "embeddings"}
