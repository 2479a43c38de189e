"""Lets a stateless caller carry what a provider wants back, sealed in a tool call's `extra_content`."""

from contextlib import suppress

from cryptography.fernet import InvalidToken

from aivax_app.core.messages import Message, ProviderState, ToolCall
from aivax_app.store.secrets import seal, unseal

_FIELD = "aivax"


def packed(calls: list[ToolCall], state: ProviderState | None) -> list[ToolCall]:
    first, extra = calls[0], calls[0].extra_content or {}
    if not (state and (state.reasoning_content or state.reasoning_details or state.items)):
        return calls
    if not isinstance(extra, dict):
        return calls
    sealed = seal(state.model_dump_json(exclude_none=True))
    return [first.model_copy(update={"extra_content": extra | {_FIELD: sealed}}), *calls[1:]]


def unpack(message: Message) -> None:
    """Drops state that this server did not seal. The provider manages, as after another provider's turn."""
    for call in message.tool_calls or ():
        if isinstance(call.extra_content, dict) and _FIELD in call.extra_content:
            sealed = call.extra_content.pop(_FIELD)
            call.extra_content = call.extra_content or None
            with suppress(InvalidToken, ValueError, TypeError):
                message.provider_state = ProviderState.model_validate_json(unseal(sealed))
