"""The console's uploads and downloads. They use HTTP, so the login is checked before the body is read."""

from collections.abc import AsyncIterator, Awaitable, Callable
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from aivax_app.accounts import audit, logins
from aivax_app.accounts.staff import Member, Role
from aivax_app.api.bodies import limited
from aivax_app.core.errors import Forbidden, NotAuthenticated
from aivax_app.media import file_responses
from aivax_app.transcripts import transcripts
from aivax_app.ui.console import paths
from aivax_app.ui.console.auth.sign_in_routes import COOKIE, is_cross_site
from aivax_app.ui.console.language import follow_reader, t

_MAX_PROBLEMS = 100
_DOWNLOAD = {"Content-Disposition": "attachment", "Cache-Control": "no-store"}

router = APIRouter(dependencies=[Depends(follow_reader)])

Receive = Callable[[bytes, Request], Awaitable[tuple[str, list[str]]]]
"""Takes one file, and gives a summary and its problems. The file's name is `?name=`."""


def upload(path: str, role: Role, max_bytes: int, receive: Receive) -> None:
    """Adds the route that `uploader.drop_zone` posts to."""

    @router.post(path)
    async def take(request: Request) -> JSONResponse:
        await admit(request, role)
        summary, problems = await receive(await limited(request, max_bytes).body(), request)
        if (more := len(problems) - _MAX_PROBLEMS) > 0:
            problems = [*problems[:_MAX_PROBLEMS], t("And {count} more.", count=more)]
        return JSONResponse({"summary": summary, "problems": problems})


def download(path: str, role: Role, media_type: str, make: Callable[[], Awaitable[bytes]]) -> None:
    """Adds a route whose file is named after the end of `path`."""

    @router.get(path)
    async def give(request: Request) -> Response:
        await admit(request, role)
        return Response(await make(), media_type=media_type, headers=_DOWNLOAD)


def download_stream(
    path: str, role: Role, media_type: str, make: Callable[[Request], Awaitable[AsyncIterator[bytes]]]
) -> None:
    """As `download`, for a file too large to hold in memory."""

    @router.get(path)
    async def give(request: Request) -> Response:
        await admit(request, role)
        return StreamingResponse(await make(request), media_type=media_type, headers=_DOWNLOAD)


@router.get(f"{paths.FILES}/{{file_id}}")
async def attachment(request: Request, file_id: UUID, preview: bool = False) -> Response:
    await admit(request, Role.SUPPORT)
    return file_responses.response(await transcripts.attachment(str(file_id)), preview=preview)


async def admit(request: Request, role: Role) -> Member:
    if is_cross_site(request):
        raise Forbidden(t("This was sent from another site, or a proxy has changed its Host header."))
    member = await logins.member_for(request.cookies.get(COOKIE, ""))
    if member is None:
        raise NotAuthenticated(t("Sign in again."))
    if not member.role.includes(role):
        raise Forbidden(t("Your role does not allow this."))
    audit.act_as(member)
    return member
