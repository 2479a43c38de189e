"""Anthropic's content blocks, and the messages that they become."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import quote

from cryptography.fernet import InvalidToken
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from aivax_app.api.protocols.message_input import MAX_PARTS
from aivax_app.core.messages import FAILURE_PREFIX, ToolCall
from aivax_app.store.secrets import seal, unseal

Fields = dict[str, Any]
"""A message or a content part, in OpenAI's format."""


def of_type(what: str, *known: str) -> BeforeValidator:
    """Refuses other types by name, which a union would do in its own jargon."""

    def check(value: Any) -> Any:
        if isinstance(value, dict) and (kind := value.get("type")) not in known:
            raise ValueError(
                f"{what} of type {str(kind)[:100]} is not supported here. Use {', '.join(known)}."
            )
        return value

    return BeforeValidator(check)


def _text_as_block(value: Any) -> Any:
    return [{"type": "text", "text": value}] if isinstance(value, str) else [] if value is None else value


def text_or_blocks(blocks: Any) -> BeforeValidator:
    return BeforeValidator(_text_as_block, json_schema_input_type=str | blocks)


# Blocks ignore unknown fields: clients send ours back with their own notes, such as `cache_control`, added.
class TextBlock(BaseModel):
    type: Literal["text"]
    text: str

    def parts(self) -> list[Fields]:
        return [{"type": "text", "text": self.text}]


class Base64Source(BaseModel):
    type: Literal["base64"]
    # Not \w: a counted repeat of all Unicode's letters compiles to 20 MB.
    media_type: str = Field(pattern=r"^[A-Za-z0-9_.+-]{1,100}/[A-Za-z0-9_.+-]{1,100}$")
    data: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class UrlSource(BaseModel):
    type: Literal["url"]
    url: str


class TextSource(BaseModel):
    type: Literal["text"]
    data: str

    @property
    def url(self) -> str:
        return f"data:text/plain,{quote(self.data, safe=' ')}"


class ImageBlock(BaseModel):
    type: Literal["image"]
    source: Annotated[
        Base64Source | UrlSource, Field(discriminator="type"), of_type("A source", "base64", "url")
    ]

    def parts(self) -> list[Fields]:
        return [{"type": "image_url", "image_url": {"url": self.source.url}}]


_Plain = list[
    Annotated[TextBlock | ImageBlock, Field(discriminator="type"), of_type("A block", "text", "image")]
]


class ContentSource(BaseModel):
    type: Literal["content"]
    content: Annotated[_Plain, Field(max_length=MAX_PARTS), text_or_blocks(_Plain)]


def _without_citations(asked: dict[str, Any] | None) -> dict[str, Any] | None:
    if asked and asked.get("enabled"):
        raise ValueError("Citations of a document are not supported by this server.")
    return asked


class DocumentBlock(BaseModel):
    type: Literal["document"]
    source: Annotated[
        Base64Source | UrlSource | TextSource | ContentSource,
        Field(discriminator="type"),
        of_type("A source", "base64", "url", "text", "content"),
    ]
    title: str | None = None
    context: str | None = None
    citations: Annotated[dict[str, Any] | None, AfterValidator(_without_citations)] = None

    def parts(self) -> list[Fields]:
        source = self.source
        if isinstance(source, ContentSource):
            notes, held = [self.title, self.context], _parts(source.content)
        else:
            file = {"file_url" if isinstance(source, UrlSource) else "file_data": source.url}
            name = {"filename": self.title} if self.title else {}
            notes, held = [self.context], [{"type": "file", "file": file | name}]
        return [*({"type": "text", "text": note} for note in notes if note), *held]


class ToolUseBlock(BaseModel):
    type: Literal["tool_use"]
    id: str = Field(min_length=1, max_length=2048)
    name: str = Field(max_length=256)
    input: dict[str, Any]

    def call(self, extra_content: Any) -> Fields:
        function = {"name": self.name, "arguments": json.dumps(self.input, ensure_ascii=False)}
        return {"id": self.id, "function": function, "extra_content": extra_content}


_Results = list[
    Annotated[
        TextBlock | ImageBlock | DocumentBlock,
        Field(discriminator="type"),
        of_type("A block", "text", "image", "document"),
    ]
]


class ToolResultBlock(BaseModel):
    type: Literal["tool_result"]
    tool_use_id: str = Field(min_length=1, max_length=2048)
    content: Annotated[_Results, Field(max_length=MAX_PARTS), text_or_blocks(_Results)] = []
    is_error: bool | None = None

    def message(self) -> Fields:
        """A tool message holds only text, so its media follows it as a companion."""
        parts = _parts(self.content)
        text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
        media = [part for part in parts if part["type"] != "text"]
        return {
            "role": "tool",
            "tool_call_id": self.tool_use_id,
            "content": FAILURE_PREFIX + text.removeprefix(FAILURE_PREFIX) if self.is_error else text,
            "companions": [{"role": "user", "content": media}] if media else None,
        }


class ThinkingBlock(BaseModel):
    """Accepted and dropped: a provider takes back only what `RedactedThinkingBlock` carries."""

    type: Literal["thinking"]


class RedactedThinkingBlock(BaseModel):
    """Carries the `extra_content` of tool calls, for which a `tool_use` block has no field."""

    type: Literal["redacted_thinking"]
    data: str

    @classmethod
    def carrying(cls, calls: list[ToolCall]) -> "RedactedThinkingBlock | None":
        extras = {call.id: call.extra_content for call in calls if call.extra_content}
        return cls(type="redacted_thinking", data=seal(json.dumps({"calls": extras}))) if extras else None

    def carried(self) -> dict[str, Any]:
        """By call id. Empty if another server made the block."""
        with suppress(InvalidToken, ValueError):
            match json.loads(unseal(self.data)):
                case {"calls": dict(extras)}:
                    return extras
        return {}


_Blocks = list[
    Annotated[
        TextBlock
        | ImageBlock
        | DocumentBlock
        | ToolUseBlock
        | ToolResultBlock
        | ThinkingBlock
        | RedactedThinkingBlock,
        Field(discriminator="type"),
        of_type(
            "A block", "text", "image", "document", "tool_use", "tool_result", "thinking", "redacted_thinking"
        ),
    ]
]
_ROLE_OF = {"tool_use": "assistant", "tool_result": "user", "image": "user", "document": "user"}


class Turn(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: Annotated[_Blocks, text_or_blocks(_Blocks)]

    @model_validator(mode="after")
    def _fits_role(self) -> "Turn":
        for block in self.content:
            if (role := _ROLE_OF.get(block.type, self.role)) != self.role:
                raise ValueError(f"A block of type {block.type} belongs in a message whose role is {role}.")
        return self

    def messages(self) -> list[Fields]:
        """Tool results come first, since each must follow its call."""
        results: list[Fields] = []
        carried: dict[str, Any] = {}
        for block in self.content:
            if isinstance(block, ToolResultBlock):
                results.append(block.message())
            elif isinstance(block, RedactedThinkingBlock):
                carried |= block.carried()
        calls = [one.call(carried.get(one.id)) for one in self.content if isinstance(one, ToolUseBlock)]
        parts = _parts(self.content)
        if not (parts or calls):
            return results
        content = parts[0]["text"] if [part["type"] for part in parts] == ["text"] else parts or None
        return [*results, {"role": self.role, "content": content, "tool_calls": calls or None}]


def _parts(blocks: list[Any]) -> list[Fields]:
    shown = (block for block in blocks if isinstance(block, TextBlock | ImageBlock | DocumentBlock))
    return [part for block in shown for part in block.parts()]
