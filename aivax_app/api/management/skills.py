from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query, Response, UploadFile

from aivax_app.accounts import revisions
from aivax_app.api.bodies import JsonRoute, private_router
from aivax_app.api.envelope import Done, Envelope, done, restored
from aivax_app.core import jsonl
from aivax_app.core.wire import Wire
from aivax_app.gateway.skills import skills as service


class _ImportRoute(JsonRoute):
    max_bytes = service.MAX_IMPORT_BYTES


router = private_router("/api/v1/skills", "Skills")


class SkillCreated(Wire):
    skill_id: str
    id: str


class SkillRow(Wire):
    id: str
    slug: str
    description: str
    options: service.SkillOptions


class SkillDetail(SkillRow):
    instructions: str
    created_at: datetime
    updated_at: datetime


@router.post("")
async def create_skill(new: service.NewSkill) -> Envelope[SkillCreated]:
    skill = await service.create(new)
    return Envelope(data=SkillCreated(skill_id=skill.id, id=skill.id))


@router.get("")
async def list_skills(filter: Annotated[str, Query(max_length=500)] = "") -> Envelope[list[SkillRow]]:
    return Envelope(data=[SkillRow(**row._asdict()) for row in await service.list_all(filter)])


async def import_skills(skills: UploadFile) -> Envelope[service.Imported]:
    """Adds or replaces by slug. Bad lines are named in `errors`, and the rest are imported."""
    return Envelope(data=await service.import_file(await skills.read()))


router.add_api_route("/management/import", import_skills, methods=["POST"], route_class_override=_ImportRoute)


@router.get("/management/export.jsonl", response_class=Response)
async def export_skills() -> Response:
    headers = {"Content-Disposition": 'attachment; filename="skills.jsonl"', "Cache-Control": "no-store"}
    return Response(await service.export_file(), media_type=jsonl.MEDIA_TYPE, headers=headers)


@router.delete("/management/clear")
async def clear_skills() -> Done:
    await service.clear()
    return done("Every skill was deleted.")


@router.get("/{skill_id}")
async def read_skill(skill_id: UUID) -> Envelope[SkillDetail]:
    return Envelope(data=SkillDetail.model_validate(await service.get(str(skill_id)), from_attributes=True))


@router.put("/{skill_id}", description="Only the fields that are sent change.")
async def edit_skill(skill_id: UUID, changes: service.SkillChanges) -> Done:
    await service.update(str(skill_id), changes)
    return done("The skill was saved.")


@router.get("/{skill_id}/revisions", description="Newest first, each with what it changed.")
async def list_skill_revisions(skill_id: UUID) -> Envelope[list[revisions.Entry]]:
    return Envelope(data=await revisions.history((await service.get(str(skill_id))).id))


@router.post("/{skill_id}/revisions/{number}/restore")
async def restore_skill(skill_id: UUID, number: int) -> Envelope[revisions.Restored]:
    return await restored(service.restore, str(skill_id), number)


@router.delete("/{skill_id}", description="The gateways that use it lose it.")
async def delete_skill(skill_id: UUID) -> Done:
    await service.delete(str(skill_id))
    return done("The skill was deleted.")
