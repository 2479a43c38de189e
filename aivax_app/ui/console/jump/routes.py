"""What the quick jump asks over HTTP. It has no State, and its tables of words are imported on first use."""

from uuid import UUID

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse

from aivax_app.accounts.staff import Role
from aivax_app.ui.console import paths
from aivax_app.ui.console.file_routes import admit
from aivax_app.ui.console.language import follow_reader

_FRESH = {"Cache-Control": "no-store"}

router = APIRouter(dependencies=[Depends(follow_reader)])


@router.get(paths.JUMP)
async def everything(request: Request) -> JSONResponse:
    role = (await admit(request, Role.SUPPORT)).role
    from aivax_app.ui.console.jump import places, records

    return JSONResponse({"pages": places.pages(role), "kinds": await records.listed(role)}, headers=_FRESH)


@router.get(f"{paths.JUMP}/{{record_id}}")
async def by_id(request: Request, record_id: UUID) -> JSONResponse:
    role = (await admit(request, Role.SUPPORT)).role
    from aivax_app.ui.console.jump import records

    return JSONResponse({"found": await records.with_id(str(record_id), role)}, headers=_FRESH)
