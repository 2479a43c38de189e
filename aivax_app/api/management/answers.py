from typing import Any
from uuid import UUID

from fastapi import APIRouter
from pydantic import Field

from aivax_app.api.auth import PRIVATE
from aivax_app.api.envelope import Envelope
from aivax_app.core.wire import Wire
from aivax_app.transcripts import explanations

router = APIRouter(prefix="/api/v1/conversations", tags=["Conversation logs"], dependencies=PRIVATE)


class ContextPiece(Wire):
    source: str
    label: str
    text: str
    failure: str | None = Field(description="Why it could not be loaded.")
    cited: bool | None = Field(description="Only for a passage.")
    details: dict[str, Any]


class AnswerContext(Wire):
    model_name: str
    pieces: list[ContextPiece]
    messages: list[dict[str, Any]] = Field(description="The history before the answer, dropped ones too.")
    tools: list[dict[str, Any]]
    options: dict[str, Any]
    dropped_messages: int = Field(description="How many of the oldest messages did not fit.")
    disposable_parts: int = Field(description="Parts of the request's `context`, which is never stored.")


@router.get("/{conversation_id}/messages/{message_id}/context", description="What the model saw.")
async def read_answer_context(conversation_id: UUID, message_id: str) -> Envelope[AnswerContext]:
    explanation = (await explanations.answer(str(conversation_id), message_id)).explanation
    trace = explanation.trace
    context = AnswerContext(
        model_name=trace.model,
        pieces=[
            ContextPiece(
                **vars(piece), cited=explanation.was_cited(piece) if piece.source == "passage" else None
            )
            for piece in trace.pieces
        ],
        messages=[message.to_wire() for message in explanation.history],
        tools=trace.tools,
        options=trace.options,
        dropped_messages=trace.dropped_messages,
        disposable_parts=trace.disposable_parts,
    )
    return Envelope(data=context)
