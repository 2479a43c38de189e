"""Who a chat page says that its visitor is, and the session that this proves."""

from pydantic import StrictInt

from aivax_app.chat.sessions import identity, sessions
from aivax_app.core.errors import Forbidden
from aivax_app.core.wire import Wire
from aivax_app.ui.chat.addresses import Target, is_key


class Visitor(Wire):
    visit: StrictInt
    """Goes up when the person changes, so that the page can tell what was meant for the last one."""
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
