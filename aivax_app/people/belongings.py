"""Ownership of memories and appointments: each belongs to one person, and was saved through one gateway."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func
from sqlmodel import select

from aivax_app.core.errors import InvalidInput
from aivax_app.people.people import Person
from aivax_app.store.database import Db, get_or_raise


@dataclass(frozen=True)
class Holder:
    person_id: str
    gateway_id: str
    shared: bool
    """Whether this gateway also sees what the person saved through other gateways."""

    def reaches(self, table: Any) -> ColumnElement[bool]:
        own = table.person_id == self.person_id
        return own if self.shared else own & (table.gateway_id == self.gateway_id)

    def lock(self, db: Db) -> None:
        get_or_raise(db, Person, self.person_id, "This user no longer exists.", lock=True)

    def check_room(self, db: Db, table: Any, limit: int, plural: str) -> None:
        if db.exec(select(func.count()).where(table.person_id == self.person_id)).one() >= limit:
            raise InvalidInput(f"This user has reached the limit of {limit:,} {plural}. Delete one first.")
