"""One answer from collections, with the passages that it was written from. It enters no conversation log."""

from typing import Annotated, Any, Self
from uuid import UUID

from fastapi import APIRouter
from pydantic import Field, model_validator

from aivax_app.accounts.keys import ApiKey
from aivax_app.api import auth
from aivax_app.api.auth import AnyKey
from aivax_app.api.bodies import JsonRoute
from aivax_app.api.envelope import Envelope
from aivax_app.api.management import query
from aivax_app.core import load
from aivax_app.core.messages import Message, Source
from aivax_app.core.wire import BlankIsNone, Metadata, Wire, invalid_field
from aivax_app.gateway import gateways, pipeline
from aivax_app.gateway.answer import Answer
from aivax_app.gateway.events import Event
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.inference import Caller, Inference, KnowledgeSearch
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.stateless.completions import WITHOUT_SERVER_TOOLS
from aivax_app.knowledge import excerpts
from aivax_app.store.columns import new_id
from aivax_app.store.secrets import seal

router = APIRouter(tags=["Knowledge"], route_class=JsonRoute)


class AnswerRequest(query.OlderQueryRequest):
    prompt: query.Term | None = Field(default=None, description="The question, if it is not `terms`.")
    ai_gateway_id: UUID | None = Field(default=None, description="Whose model and instructions answer.")
    user: Annotated[Annotated[str, Field(max_length=256)] | None, BlankIsNone] = None
    metadata: Metadata = Field(default_factory=dict, description="With `user`, for the gateway's filter.")

    @model_validator(mode="after")
    def _asks(self) -> Self:
        if not (self.terms or self.prompt):
            raise ValueError("Send the question in terms or prompt.")
        return self


class Answered(Wire):
    answer: str
    sources: list[Source] = Field(description="The documents that the answer cites, by number.")
    query_results: list[query.OlderResult] = Field(description="The passages that the model was shown.")


@router.post("/api/v1/answer", dependencies=query.KEYED, description="Takes a private or a public key.")
async def answer_from_collections(asked: AnswerRequest, key: AnyKey) -> Envelope[Answered]:
    if key.is_public and (asked.user or asked.metadata):
        raise invalid_field("user" if asked.user else "metadata", "A public key cannot say who is asking.")
    filters = await query.filters_of(asked, key)
    gateway, overrides = await _gateway(asked, set(filters), key)
    question = asked.prompt or "\n".join(asked.terms)
    inference = Inference(
        gateway,
        Caller("ChatCompletionsApi", new_id(), None, asked.user, asked.metadata),
        [Message(role="user", content=question)],
        runs_gateway_tools=False,
        overrides=WITHOUT_SERVER_TOOLS | overrides | _search_settings(asked, list(filters)),
        search=KnowledgeSearch(asked.terms or [question], filters),
        can_take_back=True,
    )
    answer = await _run(inference, key)
    return Envelope(
        data=Answered(
            answer=answer.steps[-1].text,
            sources=answer.sources or [],
            query_results=await _results(answer),
        )
    )


async def _gateway(asked: AnswerRequest, ids: set[str], key: ApiKey) -> tuple[Gateway, dict[str, Any]]:
    """The gateway that answers, and the settings of it that do not apply."""
    if asked.ai_gateway_id:
        return await gateways.get(str(asked.ai_gateway_id)), {}
    # A public key spends only on a gateway whose id it was given.
    for gateway in [] if key.is_public else sorted(await gateways.list_all(), key=lambda one: one.id):
        if ids.intersection(map(str, gateway.parameters.knowledge_collections)):
            return gateway, {"knowledge_filter": None}
    return Gateway(id="", name="Built-in model", sealed_parameters=seal(GatewayParameters().to_storage())), {}


def _search_settings(asked: AnswerRequest, ids: list[str]) -> dict[str, Any]:
    return {
        "knowledge_collections": list(map(UUID, ids)),
        "knowledge_base_maximum_results": asked.top,
        "knowledge_base_minimum_score": asked.min_score,
        "knowledge_use_references": asked.include_references,
        "reranker_name": asked.reranker,
        "query_strategy": "Plain",
    }


async def _run(inference: Inference, key: ApiKey) -> Answer:
    answer, place = Answer(), load.Place()

    async def hear(event: Event) -> None:
        answer.apply(event)

    try:
        place.expect_room_for(inference.gateway.id)
        await pipeline.run(inference, hear)
    finally:
        place.release()
        await auth.charge(key, answer.calls)
    return answer


async def _results(answer: Answer) -> list[query.OlderResult]:
    shown = [piece for piece in answer.steps[-1].trace.pieces if piece.source == "passage"]
    documents = await excerpts.without_contents([piece.details["documentId"] for piece in shown])
    results: list[query.OlderResult] = []
    for piece in shown:
        if (document := documents.get(piece.details["documentId"])) is None:
            continue
        plain = query.older_document(excerpts.Excerpt(document, piece.text))
        if scores := piece.details["scores"]:
            results.append(query.OlderResult(**dict(plain), score=scores["final"], referenced_documents=[]))
            continue
        for result in results:
            match = documents[result.document_id]
            if (match.collection_id, match.reference) == (document.collection_id, document.reference):
                result.referenced_documents.append(plain)
    return results
