"""Finds people, and what staff may see of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func
from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.chat.leads import leads
from aivax_app.chat.leads.tables import Lead
from aivax_app.chat.tables import ChatClient, ChatSession
from aivax_app.core.errors import NotFound
from aivax_app.knowledge import corrections
from aivax_app.knowledge.tables import Document
from aivax_app.people.appointments import Appointment
from aivax_app.people.memories import Memory
from aivax_app.people.people import Alias, Person
from aivax_app.privacy import contacts
from aivax_app.store.columns import now
from aivax_app.store.database import Db, get_or_raise, reads, writes
from aivax_app.store.search import any_case
from aivax_app.store.secrets import derive
from aivax_app.transcripts.tables import Conversation

MAX_LISTED = 50


@dataclass(frozen=True)
class Place:
    """A namespace in which a person is known."""

    namespace: str
    tag: str
    channel: str
    name: str | None
    """The name of the chat client or the shared namespace. None for the API and for a deleted client."""


@dataclass(frozen=True)
class Summary:
    person: Person
    places: list[Place]
    conversation_count: int
    memory_count: int
    emails: list[str]
    """The newest first, like `names`. They are not verified: a visitor can leave any address."""
    names: list[str]


@dataclass(frozen=True)
class Profile:
    summary: Summary
    sessions: list[tuple[ChatSession, str]]
    """Each with its chat client's name."""
    conversations: list[Conversation]
    """The latest `MAX_LISTED`."""
    memories: list[Memory]
    appointments: list[Appointment]
    corrections: list[Document]
    leads: list[Lead]


@reads
def with_tag(db: Db, tag: str) -> list[Summary]:
    """Everyone with this tag. The same tag is a different person in each namespace."""
    known = select(Alias.person_id).where(col(Alias.external_id).in_({tag, tag.strip()}))
    return _summaries(db, db.exec(select(Person).where(col(Person.id).in_(known)).order_by(Person.id)).all())


@reads
def resembling(db: Db, typed: str) -> list[Summary]:
    """The newest people whose tag, address, name or phone contains this text. Omits what `with_tag` finds."""
    tag, id, wanted = col(Person.external_id), col(Person.id), typed.strip()
    if not wanted:
        left_address = contacts.owners(contacts.LEFT_EMAILS, lambda text: text != "")
        return _newest(db, tag.is_not(None) | id.in_(left_address) | id.in_(select(Lead.person_id)))
    places = [*contacts.EMAILS, *contacts.NAMES, *contacts.PHONES]
    known = contacts.owners(places, lambda text: any_case.contains(text, wanted))
    tagged = select(Alias.person_id).where(col(Alias.external_id).in_({typed, wanted}))
    return _newest(db, (any_case.contains(tag, wanted) | id.in_(known) | (id == wanted)) & id.not_in(tagged))


@reads
def with_email(db: Db, email: str) -> list[Summary]:
    known = contacts.owners(contacts.EMAILS, lambda text: any_case.equals(text, email.strip()))
    return _newest(db, col(Person.id).in_(known) | any_case.equals(Person.external_id, email.strip()))


def _newest(db: Db, wanted: Any) -> list[Summary]:
    query = select(Person).where(wanted).order_by(col(Person.id).desc()).limit(MAX_LISTED)
    return _summaries(db, db.exec(query).all())


async def ids_with_tag(tag: str) -> list[str]:
    if found := await with_tag(tag):
        return [summary.person.id for summary in found]
    raise NotFound("Nobody has this tag.")


@reads
def get(db: Db, person_id: str) -> Person:
    return get_or_raise(db, Person, person_id, "No such person. They may have been erased.")


@reads
def profile(db: Db, person_id: str) -> Profile:
    [summary] = _summaries(db, [get.within(db, person_id)])
    sessions = select(ChatSession, ChatClient.name).join(ChatClient).where(ChatSession.person_id == person_id)
    conversations = select(Conversation).filter_by(person_id=person_id).limit(MAX_LISTED)
    memories = select(Memory).filter_by(person_id=person_id)
    appointments = select(Appointment).filter_by(person_id=person_id)
    return Profile(
        summary,
        list(db.exec(sessions.where(ChatSession.expires_at > now()).order_by(ChatSession.id))),
        list(db.exec(conversations.order_by(col(Conversation.updated_at).desc()))),
        list(db.exec(memories.order_by(col(Memory.updated_at).desc()))),
        list(db.exec(appointments.order_by(col(Appointment.starts_at).desc()))),
        corrections.of_people(db, [person_id]),
        leads.newest.within(db, person_id=person_id),
    )


@writes
def delete_memories(db: Db, person_id: str, memory_id: str | None) -> None:
    """Deletes one of the person's memories or, with no id, all of them."""
    person = get.within(db, person_id)
    theirs = delete(Memory).filter_by(person_id=person_id)
    count = db.exec(theirs if memory_id is None else theirs.filter_by(id=memory_id)).rowcount
    if memory_id is not None and not count:
        raise NotFound("This person has no such memory.")
    audit.record.within(db, None, "person.memories_deleted", reference(person), f"memories: {count}")


def reference(person: Person) -> str:
    """A keyed hash that replaces the tag in the audit trail. Guesses cannot be checked without the key."""
    return derive("audited tag", person.external_id or person.id).hex()[:16]


def _summaries(db: Db, people: Sequence[Person]) -> list[Summary]:
    ids = [person.id for person in people]

    def counted(table: Any) -> dict[str, int]:
        owner = table.person_id
        return dict(db.exec(select(owner, func.count()).where(owner.in_(ids)).group_by(owner)).all())

    aliases = db.exec(select(Alias).where(col(Alias.person_id).in_(ids)).order_by(Alias.namespace)).all()
    clients = dict(db.exec(select(ChatClient.id, ChatClient.name)).all())
    conversations, memories = counted(Conversation), counted(Memory)
    emails, names = contacts.of(db, contacts.EMAILS, ids), contacts.of(db, contacts.NAMES, ids)
    return [
        Summary(
            person,
            [_place(alias, clients) for alias in aliases if alias.person_id == person.id],
            conversations.get(person.id, 0),
            memories.get(person.id, 0),
            emails.get(person.id, []),
            names.get(person.id, []),
        )
        for person in people
    ]


def _place(alias: Alias, clients: dict[str, str]) -> Place:
    channel, _, rest = alias.namespace.partition(":")
    kind, _, name = rest.partition(":")
    return Place(alias.namespace, alias.external_id, channel, name if kind == "shared" else clients.get(name))
