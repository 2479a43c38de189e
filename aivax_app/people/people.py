"""A person is known by one or more aliases: an external id within a namespace."""

from sqlalchemy import bindparam, delete
from sqlmodel import SQLModel, col, select

from aivax_app.store.columns import Entity, owned_by, text
from aivax_app.store.database import Db, insert, writes
from aivax_app.store.prepared import Prepared

API_NAMESPACE = "api"


class Person(Entity, table=True):
    # The first alias, which workers and functions are given. An anonymous visitor has none.
    external_id: str | None = text(None)


class Alias(SQLModel, table=True):
    namespace: str = text(primary_key=True)
    external_id: str = text(primary_key=True, index=True)
    person_id: str = owned_by("person", index=True)


_STILL_THERE = Prepared(
    lambda: select(Person.id).where(Person.id == bindparam("id")).with_for_update(read=True, key_share=True)
)


def new_anonymous(db: Db) -> Person:
    person = Person()
    db.add(person)
    db.flush()
    return person


@writes
def identify(db: Db, namespace: str, external_id: str) -> Person:
    """Finds or creates the person with this alias, and locks them until the transaction ends."""
    if person := _locked(db, namespace, external_id):
        return person
    person = Person(external_id=external_id)
    db.add(person)
    db.flush()
    claim = insert(Alias).values(namespace=namespace, external_id=external_id, person_id=person.id)
    if db.scalar(claim.on_conflict_do_nothing().returning(col(Alias.person_id))):
        return person
    db.exec(delete(Person).where(col(Person.id) == person.id))
    return identify.within(db, namespace, external_id)


def with_aliases(db: Db, namespace: str, external_ids: list[str]) -> list[Person]:
    """Finds and locks the person who has these ids. Returns several if the ids were first seen separately."""
    known = {id: _locked(db, namespace, id) for id in sorted(external_ids)}
    found = {person.id: person for person in known.values() if person}
    if not found:
        known[external_ids[0]] = first = identify.within(db, namespace, external_ids[0])
        found[first.id] = first
    for id in (id for id, person in known.items() if person is None):
        claim = insert(Alias).values(namespace=namespace, external_id=id, person_id=min(found))
        db.exec(claim.on_conflict_do_nothing())
    return list(found.values())


@writes
def is_erased(db: Db, person_id: str | None) -> bool:
    """Whether the person has been erased. If not, an erasure now waits for this transaction."""
    return person_id is not None and _STILL_THERE.first(db, {"id": person_id}) is None


def _locked(db: Db, namespace: str, external_id: str) -> Person | None:
    query = select(Person).join(Alias).where(Alias.namespace == namespace, Alias.external_id == external_id)
    return db.scalar(query.with_for_update(of=Person, key_share=True))
