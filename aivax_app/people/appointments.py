"""A person's calendar."""

from datetime import datetime

from sqlalchemy import func
from sqlmodel import col, select

from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.people.belongings import Holder
from aivax_app.store.columns import Entity, owned_by, text
from aivax_app.store.database import Db, reads, writes
from aivax_app.store.search.search_terms import fold

MAX_PER_PERSON = 1000


class Appointment(Entity, table=True):
    person_id: str = owned_by("person", index=True)
    # No foreign key: an appointment outlives the gateway that saved it.
    gateway_id: str = text()
    title: str = text()
    notes: str = text("")
    starts_at: datetime
    ends_at: datetime | None = None


@writes
def save(
    db: Db,
    holder: Holder,
    appointment_id: str | None,
    *,
    title: str | None,
    notes: str | None,
    start: datetime | None,
    end: datetime | None,
) -> Appointment:
    """Adds an appointment, or changes the fields that are not None. A moved one keeps its duration."""
    holder.lock(db)
    if appointment_id:
        appointment = _get(db, holder, appointment_id)
    elif title and start:
        holder.check_room(db, Appointment, MAX_PER_PERSON, "appointments")
        appointment = Appointment(
            person_id=holder.person_id, gateway_id=holder.gateway_id, title=title, starts_at=start
        )
    else:
        raise InvalidInput("A new appointment needs a title and a start.")
    start = start or appointment.starts_at
    if end is None and appointment.ends_at:
        end = start + (appointment.ends_at - appointment.starts_at)
    if end and end < start:
        raise InvalidInput("The end is before the start.")
    appointment.starts_at, appointment.ends_at = start, end
    appointment.title = title or appointment.title
    appointment.notes = appointment.notes if notes is None else notes
    db.add(appointment)
    return appointment


@writes
def delete(db: Db, holder: Holder, appointment_id: str) -> None:
    holder.lock(db)
    db.delete(_get(db, holder, appointment_id))


@reads
def search(
    db: Db, holder: Holder, query: str, since: datetime | None, before: datetime | None
) -> list[Appointment]:
    """The appointments that overlap the period and contain every word of the query, earliest first."""
    wanted = select(Appointment).where(holder.reaches(Appointment))
    if since:
        wanted = wanted.where(func.coalesce(col(Appointment.ends_at), col(Appointment.starts_at)) >= since)
    if before:
        wanted = wanted.where(Appointment.starts_at < before)
    words = fold(query).split()
    rows = db.exec(wanted.order_by(col(Appointment.starts_at), col(Appointment.id)))
    return [row for row in rows if _mentions(row, words)]


def _mentions(appointment: Appointment, words: list[str]) -> bool:
    written = fold(f"{appointment.title} {appointment.notes}")
    return all(word in written for word in words)


def _get(db: Db, holder: Holder, appointment_id: str) -> Appointment:
    if found := db.scalar(
        select(Appointment).where(holder.reaches(Appointment), Appointment.id == appointment_id)
    ):
        return found
    raise NotFound("No appointment has this id. Search for it, or leave out the id to add a new one.")
