"""Finds the chat client and the session that a page's path and its visitor's key or identity open."""

from dataclasses import dataclass

from pydantic import StrictInt

from aivax_app.chat.clients import chat_clients
from aivax_app.chat.sessions import identity, sessions
from aivax_app.chat.tables import ChatClient
from aivax_app.core.errors import Forbidden, NotFound
from aivax_app.core.wire import Wire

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


class Visitor(Wire):
    visit: StrictInt
    """Goes up when the person changes, so that the page can ignore updates for the previous one."""
    key: str = ""
    identity: str = ""
    """Sent until it has been exchanged for a key."""


async def signed_in(target: Target, token: str) -> sessions.ChatSession:
    if target.session_id:
        raise identity.IdentityRefused("A talkUrl already names its session, and takes no identity.")
    return await identity.sign_in(target.client.id, token)


async def session_of(target: Target, key: str) -> str:
    """Empty for an anonymous visitor who has not written yet."""
    if target.session_id:
        return target.session_id
    opened = await sessions.by_visitor_key(key if is_key(key) else "") if key else None
    if opened and opened.client.id != target.client.id:
        raise sessions.expired()
    if not target.client.parameters.allow_anonymous and not (opened and opened.session.tag):
        raise Forbidden("This chat client is not public, so it needs an identity.", code="identity_required")
    return opened.session.id if opened else ""
