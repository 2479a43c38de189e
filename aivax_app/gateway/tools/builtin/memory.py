"""Remember: notes about the user that last across sessions."""

from datetime import datetime
from functools import partial
from typing import Any

from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.builtin.definition import Arguments, define, holder_of, string
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed
from aivax_app.people import memories
from aivax_app.people.belongings import Holder


def tools(inference: Inference) -> list[ServerTool]:
    holder = holder_of(inference)
    if holder is None:
        return []
    return [
        define(
            "memory_save",
            "Remember a fact about the user. Give an id only to change a memory. An id alone deletes it.",
            partial(_save, holder),
            {
                "content": {"type": "string"},
                "id": {"type": "string"},
                "expiresInDays": {"type": "integer", "minimum": 1, "maximum": 365},
            },
        ),
        define(
            "memory_search",
            "Find what you remember about the user, by words or meaning. No query lists the newest.",
            partial(_search, holder),
            {"query": string(1000)},
        ),
    ]


async def _save(holder: Holder, arguments: Arguments) -> dict[str, Any] | str:
    memory_id, content, days = (arguments.get(name) for name in ("id", "content", "expiresInDays"))
    if not (memory_id or content):
        raise ToolFailed("give the content to remember, or the id of a memory.")
    if content or days:
        return _shown(await memories.save(holder, memory_id, content, days))
    await memories.delete(holder, str(memory_id))
    return "Deleted."


async def _search(holder: Holder, arguments: Arguments) -> list[dict[str, Any]] | str:
    query = arguments.get("query")
    found = [_shown(memory) for memory in await memories.search(holder, query)]
    return found or ("Nothing matches. Search with no query to list the newest." if query else "No memories.")


def _shown(memory: memories.Memory) -> dict[str, Any]:
    return {
        "id": memory.id,
        "content": memory.content,
        "createdAt": _written(memory.created_at),
        "updatedAt": _written(memory.updated_at),
        "expiresAt": _written(memory.expires_at),
    }


def _written(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
