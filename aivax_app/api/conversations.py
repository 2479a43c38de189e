from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query

from aivax_app.api.auth import PRIVATE
from aivax_app.api.envelope import Envelope
from aivax_app.logs import reading
from aivax_app.logs.tables import Conversation
from aivax_app.wire import Wire

router = APIRouter(prefix="/api/v1/conversations", tags=["Conversation logs"], dependencies=PRIVATE)


class ConversationRow(Wire):
    id: str
    conversation_token: str
    origin: str
    gateway_id: str
    chat_client_id: str | None
    chat_session_id: str | None
    external_user_id: str | None
    model_name: str | None
    title: str | None
    input_token_count: int
    output_token_count: int
    elapsed_time: float
    is_error: bool
    error_message: str | None
    created_at: datetime
    updated_at: datetime


class ConversationDetail(ConversationRow):
    metadata: dict[str, str]
    messages: list[dict[str, Any]]
    warnings: list[str]


def _row(conversation: Conversation) -> ConversationRow:
    return ConversationRow(
        id=conversation.id,
        conversation_token=conversation.token,
        origin=conversation.origin,
        gateway_id=conversation.gateway_id,
        chat_client_id=conversation.client_id,
        chat_session_id=conversation.session_id,
        external_user_id=conversation.external_user_id,
        model_name=conversation.model,
        title=conversation.title,
        input_token_count=conversation.input_tokens,
        output_token_count=conversation.output_tokens,
        elapsed_time=conversation.elapsed_ms / 1000,
        is_error=conversation.error_count > 0,
        error_message=conversation.last_error,
        created_at=conversation.created_at,
        updated_at=conversation.updated_at,
    )


@router.get("", description="The most recently active first.")
async def list_conversations(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Envelope[list[ConversationRow]]:
    return Envelope(data=[_row(conversation) for conversation in await reading.latest(limit)])


@router.get("/{conversation_id}")
async def read_conversation(conversation_id: UUID) -> Envelope[ConversationDetail]:
    transcript = await reading.transcript(str(conversation_id))
    detail = ConversationDetail(
        **dict(_row(transcript.conversation)),
        metadata=transcript.conversation.caller_metadata,
        messages=[message.to_wire() for entry in transcript.entries if (message := entry.message)],
        warnings=[failure for entry in transcript.entries for failure in reading.load_failures(entry)],
    )
    return Envelope(data=detail)
