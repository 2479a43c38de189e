from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import BeforeValidator, Field, model_validator

from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.chat.leads import leads
from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import Wire
from aivax_app.privacy import directory, erasure, person_export, retention
from aivax_app.privacy.retention import PrivacySettings

router = private_router("/api/v1", "People and privacy")

_MAX_TAG_LENGTH = 1000
_Wanted = Annotated[str, Query(max_length=_MAX_TAG_LENGTH)]


class Who(Wire):
    """Everyone with a tag, or one person. It is a body, so that the tag stays out of proxies' logs."""

    tag: Annotated[
        Annotated[str, Field(min_length=1, max_length=_MAX_TAG_LENGTH)] | None,
        BeforeValidator(lambda given: str(given) if type(given) is int else given),
    ] = None
    person_id: UUID | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.tag is None) == (self.person_id is None):
            raise ValueError("Send either tag or personId.")
        return self

    async def ids(self) -> list[str]:
        return await directory.ids_with_tag(self.tag) if self.tag else [str(self.person_id)]


class PlaceRow(Wire):
    namespace: str
    tag: str
    channel: str
    name: str | None


class PersonRow(Wire):
    id: str
    tag: str | None
    emails: list[str] = Field(description="Left by the visitor, who proves nothing by it, or in metadata.")
    names: list[str]
    places: list[PlaceRow]
    conversation_count: int
    memory_count: int
    created_at: datetime


class PersonSession(Wire):
    id: str
    client_id: str
    channel: str
    message_count: int
    expires_at: datetime


class PersonConversation(Wire):
    id: str
    title: str | None
    updated_at: datetime


class MemoryRow(Wire):
    id: str
    gateway_id: str
    content: str
    updated_at: datetime
    expires_at: datetime | None


class AppointmentRow(Wire):
    id: str
    gateway_id: str
    title: str
    notes: str
    starts_at: datetime
    ends_at: datetime | None


class CorrectionRow(Wire):
    id: str
    collection_id: str
    title: str | None


class PersonDetail(PersonRow):
    sessions: list[PersonSession]
    conversations: list[PersonConversation]
    memories: list[MemoryRow]
    appointments: list[AppointmentRow]
    corrections: list[CorrectionRow]
    leads: list[leads.LeadRecord]


class Erasure(Wire):
    reference: str
    people: int
    conversations: int
    sessions: int
    files: int
    corrections: int = Field(0, exclude_if=lambda count: not count, description="Absent if none.")


def _row(summary: directory.Summary) -> PersonRow:
    return PersonRow(
        id=summary.person.id,
        tag=summary.person.external_id,
        emails=summary.emails,
        names=summary.names,
        places=[PlaceRow(**vars(place)) for place in summary.places],
        conversation_count=summary.conversation_count,
        memory_count=summary.memory_count,
        created_at=summary.person.created_at,
    )


@router.get("/people", description="By `tag`, by `email`, or by `q`: a part of either, or of a name.")
async def find_people(tag: _Wanted = "", email: _Wanted = "", q: _Wanted = "") -> Envelope[list[PersonRow]]:
    if len([given for given in (tag, email.strip(), q.strip()) if given]) != 1:
        raise InvalidInput("Send one of tag, email and q.")
    if tag:
        found = await directory.with_tag(tag)
    elif email.strip():
        found = await directory.with_email(email)
    else:
        found = [*await directory.with_tag(q), *await directory.resembling(q)]
    return Envelope(data=[*map(_row, found)])


@router.post("/people/export", response_class=StreamingResponse, description="Everything, as a zip.")
async def export_people(who: Who) -> StreamingResponse:
    headers = {"Content-Disposition": 'attachment; filename="person.zip"', "Cache-Control": "no-store"}
    pieces = await person_export.export(await who.ids())
    return StreamingResponse(pieces, media_type=person_export.MEDIA_TYPE, headers=headers)


@router.post("/people/erase", description="Everything, at once and for good.")
async def erase_people(who: Who) -> Envelope[Erasure]:
    return Envelope(data=Erasure(**vars(await erasure.erase(await who.ids()))))


@router.get("/people/{person_id}", description=f"With the latest {directory.MAX_LISTED} conversations.")
async def read_person(person_id: UUID) -> Envelope[PersonDetail]:
    profile = await directory.profile(str(person_id))
    detail = dict(_row(profile.summary)) | {
        "sessions": [session for session, _ in profile.sessions],
        "conversations": profile.conversations,
        "memories": profile.memories,
        "appointments": profile.appointments,
        "corrections": profile.corrections,
        "leads": [*map(leads.record_of, profile.leads)],
    }
    return Envelope(data=PersonDetail.model_validate(detail, from_attributes=True))


@router.delete("/people/{person_id}/memories")
async def delete_memories(person_id: UUID) -> Done:
    await directory.delete_memories(str(person_id), None)
    return done("The person's memories were deleted.")


@router.delete("/people/{person_id}/memories/{memory_id}")
async def delete_memory(person_id: UUID, memory_id: UUID) -> Done:
    await directory.delete_memories(str(person_id), str(memory_id))
    return done("The memory was deleted.")


@router.get("/settings/privacy")
async def read_privacy_settings() -> Envelope[PrivacySettings]:
    return Envelope(data=await retention.current())


@router.patch("/settings/privacy", description="Conversations that are already too old are deleted at once.")
async def edit_privacy_settings(changes: PrivacySettings) -> Done:
    await retention.change(changes)
    return done("The privacy settings were saved.")
