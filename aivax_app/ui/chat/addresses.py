"""What the path of a chat page leads to."""

from dataclasses import dataclass

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.sessions import sessions
from aivax_app.chat.tables import ChatClient
from aivax_app.core.errors import Forbidden, NotFound

PREVIEW_PATH = "/embed/preview"
MAX_KEY_LENGTH = 200


@dataclass(frozen=True)
class Target:
    client: ChatClient
    session_id: str
    """Empty for the one-line embed, whose visitor brings a key or has no session yet."""


def is_preview(path: str) -> bool:
    return path.rstrip("/") == PREVIEW_PATH


def is_key(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_KEY_LENGTH and value.isascii() and value.isprintable()


async def target_of(path: str) -> Target:
    kind, _, name = path.strip("/").partition("/")
    if kind not in ("chat", "embed") or not is_key(name):
        raise NotFound("No such chat.")
    if kind == "chat":
        opened = await sessions.by_visitor_key(name)
        chat_clients.expect_running(opened.client)
        return Target(opened.client, opened.session.id)
    client = await chat_clients.get(name)
    chat_clients.expect_running(client)
    if not (client.parameters.allow_anonymous or client.parameters.identity_secret):
        raise Forbidden(
            "This chat client is not public: turn on allowAnonymous, or set identitySecret.",
            code="not_public",
        )
    return Target(client, "")
