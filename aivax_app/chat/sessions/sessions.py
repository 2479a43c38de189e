"""Opening, finding and ending sessions."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from sqlalchemy import bindparam, func, or_
from sqlalchemy import delete as sql_delete
from sqlmodel import col, select

from aivax_app.chat.clients import chat_clients, limits
from aivax_app.chat.sessions import webhook_events
from aivax_app.chat.tables import WEB, ChatClient, ChatSession, Handoff
from aivax_app.core.errors import Forbidden, NotAuthenticated, NotFound
from aivax_app.core.wire import BlankIsNone, Metadata, Url, Wire, none_is
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.inference import Origin
from aivax_app.mail.tables import MailThread
from aivax_app.people import people
from aivax_app.providers.usage import meter
from aivax_app.store import live, prepared
from aivax_app.store.columns import now
from aivax_app.store.database import Db, looks_up, reads, writes
from aivax_app.store.prepared import Records
from aivax_app.store.secrets import fingerprint, random_token, seal
from aivax_app.transcripts import recorder
from aivax_app.transcripts.recorder import Subject

MAX_LISTED = 300
MAX_EXTRA_CONTEXT = 200_000
EMBEDDED_SECONDS = 30 * 24 * 3600
MAILED_LINK_LIFETIME = timedelta(days=14)
_EXTENSION_SECONDS = 20 * 60
_SWEPT_AT_ONCE = 200

_LOCKED = Records(
    select(ChatSession).where(ChatSession.id == bindparam("id")).with_for_update(key_share=True)
)
_FOUND_BY = {
    column: Records(select(ChatSession).where(getattr(ChatSession, column) == bindparam("value")))
    for column in ("id", "access_fingerprint", "visitor_fingerprint")
}


def _as_text(value: Any) -> Any:
    """Backends often hold a user's id as a number."""
    return str(value) if type(value) is int else value


Tag = Annotated[Annotated[str, Field(max_length=256)] | None, BlankIsNone, BeforeValidator(_as_text)]


class NewSession(Wire):
    expires: Annotated[int, none_is(3600)] = Field(
        default=3600, ge=600, le=7_776_000, description="Seconds from now."
    )
    tag: Tag = None
    extra_context: str | None = Field(default=None, max_length=MAX_EXTRA_CONTEXT)
    context_location: Annotated[Url | None, BlankIsNone] = None
    metadata: Metadata = Field(default_factory=dict)


@dataclass(frozen=True)
class Opened:
    """A session and its client, read in one transaction."""

    session: ChatSession
    client: ChatClient


def expired() -> NotAuthenticated:
    return NotAuthenticated("This session has expired or does not exist.", code="session_expired")


@writes
def create(db: Db, client_id: str, new: NewSession) -> ChatSession:
    """A tag that has an active session gets that one back, with the new context and expiry."""
    session = for_tag(db, client_id, new.tag)
    session.extra_context = new.extra_context
    session.sealed_context_location = new.context_location and seal(new.context_location)
    session.caller_metadata = new.metadata
    earlier, session.expires_at = session.expires_at, now() + timedelta(seconds=new.expires)
    # A request for a person outlasts the expiry that a backend asks for.
    if db.scalar(select(Handoff.id).where(Handoff.session_id == session.id)):
        session.expires_at = max(session.expires_at, earlier)
    # A backend asks again on each page view, which must not end the link in a mailed reply.
    if mailed_at := db.scalar(select(func.max(MailThread.last_mail_at)).filter_by(session_id=session.id)):
        session.expires_at = max(session.expires_at, mailed_at + MAILED_LINK_LIFETIME)
    return session


def for_tag(db: Db, client_id: str, tag: str | None) -> ChatSession:
    """The tag's active session, or a new one."""
    client = kept_client(db, client_id)
    person = people.identify.within(db, namespace(client), tag) if tag else people.new_anonymous(db)
    return active_or_new(db, client, person, extension=_EXTENSION_SECONDS)


@writes
def create_anonymous(db: Db, client_id: str, address: str) -> ChatSession:
    client = kept_client(db, client_id)
    if not client.parameters.allow_anonymous:
        raise Forbidden("This chat is not public.", code="identity_required")
    limits.count_session(db, client, address)
    return active_or_new(db, client, people.new_anonymous(db), extension=EMBEDDED_SECONDS)


def kept_client(db: Db, client_id: str) -> ChatClient:
    """Locks the client against deletion, so that this transaction can give it a session."""
    db.get(ChatClient, client_id, with_for_update={"read": True, "key_share": True})
    client = chat_clients.get.within(db, client_id)
    chat_clients.expect_running(client)
    return client


def namespace(client: ChatClient, channel: str = WEB) -> str:
    shared = client.parameters.user_namespace
    if shared == people.API_NAMESPACE and channel == WEB:
        return shared
    return f"{channel}:shared:{shared}" if shared else f"{channel}:client:{client.id}"


def active_or_new(
    db: Db, client: ChatClient, person: people.Person, *, extension: int, channel: str = WEB
) -> ChatSession:
    """`person` must be locked, which makes simultaneous callers agree on one session."""
    query = select(ChatSession).where(ChatSession.client_id == client.id, ChatSession.person_id == person.id)
    if existing := db.scalar(query.with_for_update(key_share=True)):
        if existing.expires_at > now():
            return existing
        webhook_events.close(db, existing, "expired")
        db.delete(existing)
        db.flush()
    session = ChatSession(
        client_id=client.id,
        person_id=person.id,
        channel=channel,
        tag=person.external_id,
        nonce=random_token(),
        conversation_token=random_token(),
        extension=extension,
        expires_at=now() + timedelta(seconds=extension),
    )
    session.access_fingerprint = fingerprint(session.access_key)
    session.visitor_fingerprint = fingerprint(session.visitor_key)
    db.add(session)
    db.flush()
    return session


@reads
def by_access_key(db: Db, key: str) -> Opened:
    return _active(db, "access_fingerprint", fingerprint(key))


@looks_up
def by_visitor_key(db: Db, key: str) -> Opened:
    return _active(db, "visitor_fingerprint", fingerprint(key))


@reads
def by_id(db: Db, session_id: str) -> Opened:
    return _active(db, "id", session_id)


def _active(db: Db, column: str, value: str) -> Opened:
    session = _FOUND_BY[column].first(db, value=value)
    client = session and prepared.get(db, ChatClient, session.client_id)
    if session is None or client is None or session.expires_at <= now():
        raise expired()
    return Opened(session, client)


def locked(db: Db, session_id: str) -> ChatSession | None:
    """Every change to a session, its history or its turns takes this lock first."""
    return _LOCKED.first(db, id=session_id)


def locked_active(db: Db, session_id: str) -> ChatSession:
    session = locked(db, session_id)
    if session is None or session.expires_at <= now():
        raise expired()
    return session


@reads
def find(db: Db, client_id: str, *, session_id: str | None, tag: str | None) -> ChatSession:
    chat_clients.get.within(db, client_id)
    wanted = ChatSession.id == session_id if session_id else ChatSession.tag == tag
    query = select(ChatSession).where(
        ChatSession.client_id == client_id, ChatSession.expires_at > now(), wanted
    )
    # A web session is preferred to a messenger's session that has the same tag.
    # After a change of `userNamespace` it may have two sessions, and the newer is the one in use.
    session = db.scalar(query.order_by(col(ChatSession.channel) != WEB, col(ChatSession.id).desc()).limit(1))
    if session is None:
        raise NotFound("No such active session.")
    return session


@reads
def list_active(db: Db, client_id: str, containing: str = "") -> list[ChatSession]:
    chat_clients.get.within(db, client_id)
    query = select(ChatSession).where(ChatSession.client_id == client_id, ChatSession.expires_at > now())
    if wanted := containing.strip():
        query = query.where(
            or_(
                col(ChatSession.id) == wanted.lower(),
                col(ChatSession.access_fingerprint) == fingerprint(wanted),
                col(ChatSession.visitor_fingerprint) == fingerprint(wanted),
                col(ChatSession.tag).icontains(wanted, autoescape=True),
                col(ChatSession.extra_context).icontains(wanted, autoescape=True),
            )
        )
    return list(db.exec(query.order_by(col(ChatSession.id).desc()).limit(MAX_LISTED)))


@writes
def delete(db: Db, client_id: str, session_id: str) -> None:
    session = locked(db, session_id)
    if session is None or session.client_id != client_id:
        raise NotFound("No such session.")
    webhook_events.close(db, session, "deleted")
    db.delete(session)
    announce(db, session)


async def sweep_expired() -> None:
    await webhook_events.close_quiet()
    while await _delete_some_expired() == _SWEPT_AT_ONCE:
        pass


@writes
def _delete_some_expired(db: Db) -> int:
    # The delay lets a long answer finish and be logged.
    old = select(col(ChatSession.id)).where(ChatSession.expires_at < now() - timedelta(hours=1))
    batch = old.limit(_SWEPT_AT_ONCE).with_for_update(skip_locked=True)
    return db.exec(sql_delete(ChatSession).where(col(ChatSession.id).in_(batch))).rowcount


def announce(db: Db, session: ChatSession) -> None:
    """Tells open pages and the running turn to read the session again."""
    live.publish_on_commit(db, session.topic, {"type": "changed"})


@writes
def charge(db: Db, client_id: str, subject: Subject, call: meter.Call) -> None:
    """Counts a call that is part of no turn toward its conversation's cost and its client's daily tokens."""
    recorder.charge(db, subject, [call])
    limits.count_tokens(db, client_id, call.usage.total_tokens)


def origin(session: ChatSession) -> Origin:
    return "WebChatClient" if session.channel == WEB else "IntegrationBot"


def log_subject(db: Db, session: ChatSession, *, logged: bool = True) -> Subject:
    client = prepared.get_one(db, ChatClient, session.client_id)
    gateway = prepared.get_one(db, Gateway, client.gateway_id)
    return Subject(
        scope="session",
        token=session.conversation_token,
        origin=origin(session),
        channel=session.channel,
        gateway_id=client.gateway_id,
        gateway_name=gateway.name,
        client_id=client.id,
        client_name=client.name,
        session_id=session.id,
        person_id=session.person_id,
        external_user_id=session.tag,
        caller_metadata=session.caller_metadata,
        logged=logged and gateway.parameters.allow_logging,
        gateway_revision=gateway.revision,
    )
