"""Sends a page the answer that is being written, as edits to one JSON text.

The edits bypass the State, since Reflex sends a changed var whole. Its `change` names the draft to show.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_core import to_json

from aivax_app.chat.clients.strings import Strings
from aivax_app.chat.sessions import feed
from aivax_app.ui.chat import edits
from aivax_app.ui.chat.bubbles import Bubble, shown_part
from aivax_app.ui.markdown import QUICK_CHARACTERS
from aivax_app.ui.markdown_drafts import DraftRenderer


class PageDraft:
    """One page's copy of a draft. Each change of the session, and so each connection, begins a new one."""

    def __init__(
        self, send: Callable[[list[Any]], Awaitable[None]], strings: Strings, image_origins: list[str]
    ) -> None:
        self.id = secrets.token_urlsafe(6)
        self._send, self._strings = send, strings
        self.renderer = DraftRenderer(image_origins)
        self._sent = self._html = ""
        self._updates = 0

    async def show(self, draft: feed.Draft) -> None:
        """The first update starts with the draft's id, and each later one with its number."""
        if self.renderer.unread_length(draft.text) > QUICK_CHARACTERS:
            self._html = await asyncio.to_thread(self.renderer.render, draft.text)
        else:
            self._html = self.renderer.render(draft.text)
        whole = to_json(self._shown(draft)).decode()
        if whole != self._sent:
            update = [self._updates or self.id, *edits.between(self._sent, whole)]
            self._sent, self._updates = whole, self._updates + 1
            await self._send(update)

    def _shown(self, draft: feed.Draft) -> dict[str, Any]:
        """The text lies among the parts, so that whichever part is growing, the rest is not sent again."""
        strings, model = self._strings, draft.model
        parts = [
            {"kind": "text", "html": self._html} if part.kind == "text" else shown_part(part, strings)
            for part in draft.parts
        ]
        working = strings["working"] if draft.working and not draft.tools else ""
        return {
            "parts": parts,
            "status": strings.get(f"model_{model.phase}", "") if model else working,
            "percent": model.percent if model and model.percent is not None else -1,
        }

    def shortened(self, bubbles: list[Bubble]) -> list[Any]:
        """The stored answer that follows this draft gets edits to the draft's HTML in place of its own."""
        if not (self._html and bubbles and bubbles[0]["role"] == "assistant"):
            return bubbles
        changed = edits.between_lines(self._html, bubbles[0]["content"])
        content = {"draft": self.id, "updates": self._updates, "edits": changed}
        return [bubbles[0] | {"content": content}, *bubbles[1:]]
