"""An export with one conversation a line."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic_core import to_json

from aivax_app.core.messages import Message, Part
from aivax_app.store import files
from aivax_app.transcripts.records import Record

Media = Literal["text", "include"]
Thinking = Literal["visible", "all", "none"]


@dataclass(frozen=True)
class JsonLines:
    name: ClassVar[str] = "JSON"
    media: Media = "text"
    thinking: Thinking = "visible"
    shortened: Callable[[list[Message]], list[Message]] = list
    """Chooses which of a conversation's messages go out."""

    def opening(self) -> bytes:
        return b""

    def pieces(self, record: Record) -> Iterator[bytes]:
        timed = [(message, entry.created_at) for entry in record.entries if (message := entry.message)]
        kept = {id(message) for message in self.shortened([message for message, _ in timed])}
        # Only a session has stored files. Elsewhere a `file_id` is just what the caller sent.
        with_files = self.media == "include" and record.detail.chat_session_id is not None
        # Message by message, since each may hold megabytes of files.
        yield record.detail.model_dump_json(exclude={"messages"}).encode()[:-1] + b',"messages":['
        separator = b""
        for message, moment in timed:
            if id(message) in kept:
                yield separator + to_json(self._wire(message, with_files) | {"createdAt": moment})
                separator = b","
        yield b"]}\n"

    def _wire(self, message: Message, with_files: bool) -> dict[str, Any]:
        if with_files and isinstance(message.content, list):
            message = message.with_parts([*map(_with_data, message.content)])
        wire = message.to_wire()
        if self.thinking != "all":
            for holder in (wire, *wire.get("tool_calls", ())):
                holder.pop("extra_content", None)
        if self.thinking == "none":
            wire.pop("reasoning", None)
        return wire


def _with_data(part: Part) -> Part:
    if part.file and part.file_id:
        with suppress(FileNotFoundError):
            content = base64.b64encode(files.path(part.file_id).read_bytes()).decode()
            data = f"data:{part.file.get('media_type')};base64,{content}"
            return part.model_copy(update={"file": part.file | {"file_data": data}})
    return part
