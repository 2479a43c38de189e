"""Searching collections, with a private or a public key."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal, NamedTuple
from uuid import UUID

from fastapi import APIRouter, Depends, Request
from pydantic import AliasChoices, BeforeValidator, Field, StringConstraints, model_validator

from aivax_app.api import auth, edges
from aivax_app.api.auth import AnyKey
from aivax_app.api.bodies import JsonRoute
from aivax_app.api.envelope import Envelope
from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.core.wire import Wire
from aivax_app.gateway.context.retrieval_queries import MAX_QUERY_LENGTH
from aivax_app.knowledge import collections, corrections, excerpts, rerankers, search
from aivax_app.providers.usage import meter
from aivax_app.store import paging


async def _any_key(key: AnyKey, request: Request) -> AsyncIterator[None]:
    if not key.is_public:
        edges.hide_from_other_sites(request)
    await auth.check_limits(key, request)
    with meter.charging(meter.Payer(hear=lambda call: auth.charge(key, [call]))):
        yield


router = APIRouter(tags=["Knowledge"], route_class=JsonRoute)
_KEYED = [Depends(_any_key)]

_FEWEST_CANDIDATES = 30
_SORTABLE = {"name": "name", "createdAt": "created_at", "updatedAt": "updated_at"}
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_LENGTH)]


class _Query(Wire):
    collections: Annotated[list[UUID], _OneOrMany] = Field(min_length=1, max_length=100)
    terms: Annotated[list[Term], _OneOrMany] = Field(
        min_length=1, max_length=10, validation_alias=AliasChoices("terms", "term")
    )
    min_score: float = Field(default=0.2, ge=0, le=1)
    reranker: rerankers.Reranker = "rrf"

    unsupported: ClassVar = {"filter": ()}

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        """Typed clients send an option that was not set as null."""
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Sort(Wire):
    by: Literal["score", "name", "createdAt", "updatedAt"] = "score"
    dir: Literal["asc", "desc"] = "desc"


class QueryRequest(_Query):
    limit: int = Field(default=10, ge=1, le=128)
    candidates: int | None = Field(
        default=None, ge=1, le=1000, description="The passages that all pages share."
    )
    sort: Sort = Field(default_factory=Sort)
    cursor: str = Field(default="0", pattern=r"^[0-9]{1,4}$", description="From the page before.")
    include: Annotated[list[Literal["content", "metadata", "tags", "scores", "references"]], _OneOrMany] = (
        Field(default_factory=list, max_length=10, description="All but `references` are always included.")
    )


class OlderQueryRequest(_Query):
    top: int = Field(default=5, ge=1, le=128)
    include_references: bool = False


class OlderDocument(Wire):
    document_id: str
    document_name: str
    document_content: str


class OlderResult(OlderDocument):
    score: float
    referenced_documents: list[OlderDocument]


class FoundDocument(Wire):
    id: str
    collection_id: str
    name: str
    title: str | None
    url: str | None
    content: str = Field(description="A short document whole, or the passage of a long one.")
    reference: str | None
    tags: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    updated_at: datetime


class Scores(Wire):
    similarity: float | None
    rerank: float = Field(description="The full-text score.")
    final: float


class Result(Wire):
    rank: int
    document: FoundDocument
    scores: Scores
    references: list[FoundDocument] | None


class Page(Wire):
    cursor: str | None
    has_more: bool


class Results(Wire):
    results: list[Result]
    page: Page


class _Match(NamedTuple):
    hit: search.Hit
    excerpt: excerpts.Excerpt


async def _matches(query: _Query, limit: int, candidates: int | None = None) -> list[_Match]:
    ids = [str(collection) for collection in query.collections]
    if missing := set(ids) - {collection.id for collection in await collections.existing(ids)}:
        raise NotFound(f"There is no collection {min(missing)}.")
    hits = await search.search(
        ids,
        query.terms,
        limit=max(limit, candidates or max(3 * limit, _FEWEST_CANDIDATES)),
        min_score=query.min_score,
        mode=rerankers.MODES[query.reranker],
    )
    # AIVAX never splits a document, so its clients expect a short one whole, and only once.
    whole = await excerpts.whole_if_short({hit.document.id for hit in hits})
    matches: dict[str | int, _Match] = {}
    for hit in hits:
        key = hit.document.id if hit.document.id in whole else hit.passage_id
        excerpt = excerpts.Excerpt(hit.document, whole.get(hit.document.id, hit.content))
        matches.setdefault(key, _Match(hit, excerpt))
    return list(matches.values())


def _sorted(matches: list[_Match], sort: Sort) -> list[_Match]:
    if sort.by == "score":
        return matches if sort.dir == "desc" else matches[::-1]
    return sorted(matches, key=attrgetter(f"hit.document.{_SORTABLE[sort.by]}"), reverse=sort.dir == "desc")


def _document(excerpt: excerpts.Excerpt, *, is_public: bool) -> FoundDocument:
    document = excerpt.document
    same = {
        name: getattr(document, name) for name in FoundDocument.model_fields.keys() - {"content", "metadata"}
    }
    if is_public and corrections.is_correction(document):
        same["title"] = corrections.public_title(excerpt.text)
    return FoundDocument(**same, content=excerpt.text, metadata=document.meta)


def _older(excerpt: excerpts.Excerpt) -> OlderDocument:
    document = excerpt.document
    return OlderDocument(document_id=document.id, document_name=document.name, document_content=excerpt.text)


@router.post("/api/v2/query", dependencies=_KEYED, description="Takes a private or a public key.")
async def query_collections(query: QueryRequest, key: AnyKey) -> Envelope[Results]:
    matches = _sorted(await _matches(query, query.limit, query.candidates), query.sort)
    start = int(query.cursor)
    shown = paging.cut(matches, query.limit, start)
    wanted = "references" in query.include
    others = await excerpts.referenced([match.hit.document for match in shown]) if wanted else {}
    shaped = partial(_document, is_public=key.is_public)
    results = [
        Result(
            rank=rank,
            document=shaped(excerpt),
            scores=Scores(similarity=hit.similarity, rerank=hit.text_score, final=hit.final),
            references=[shaped(other) for other in others[hit.document.id]] if wanted else None,
        )
        for rank, (hit, excerpt) in enumerate(shown, start + 1)
    ]
    page = Page(cursor=str(start + query.limit) if shown.has_more else None, has_more=shown.has_more)
    return Envelope(data=Results(results=results, page=page))


@router.post("/api/v1/query", dependencies=_KEYED, deprecated=True)
async def query_collections_the_older_way(query: OlderQueryRequest) -> Envelope[list[OlderResult]]:
    shown = (await _matches(query, query.top))[: query.top]
    others = await excerpts.referenced([m.hit.document for m in shown]) if query.include_references else {}
    return Envelope(
        data=[
            OlderResult(
                **dict(_older(excerpt)),
                score=hit.final,
                referenced_documents=[_older(other) for other in others.get(hit.document.id, ())],
            )
            for hit, excerpt in shown
        ]
    )


@router.post("/api/v1/answer", dependencies=_KEYED, include_in_schema=False)
@router.post("/api/v2/query/browse", dependencies=_KEYED, include_in_schema=False)
@router.post("/api/v2/query/similar", dependencies=_KEYED, include_in_schema=False)
async def refuse_other_queries(request: Request) -> None:
    raise InvalidInput(f"{request.scope['path']} is not supported by this server. Use /api/v2/query.")


@router.get("/api/v2/collections/{collection_id}/documents/index-jsonl", include_in_schema=False)
async def refuse_socket_import() -> None:
    raise InvalidInput("WebSocket import is not supported by this server. POST the file to /documents.")
