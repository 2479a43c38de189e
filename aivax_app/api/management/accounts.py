from fastapi import APIRouter

from aivax_app.api.auth import PRIVATE
from aivax_app.api.envelope import Envelope
from aivax_app.core.errors import Forbidden
from aivax_app.core.wire import Wire
from aivax_app.store import values
from aivax_app.store.columns import new_id

router = APIRouter(prefix="/api/v1/accounts", tags=["Account"], dependencies=PRIVATE)


class Account(Wire):
    id: str
    name: str = "aivax"
    email: str | None = None


@router.get("", summary="Check a key. One installation is one account")
async def read_account() -> Envelope[Account]:
    return Envelope(data=Account(id=await values.put_once("account_id", new_id())))


@router.api_route("/api-key{_:path}", methods=["GET", "POST", "DELETE"], include_in_schema=False)
@router.post("/roll-salt", include_in_schema=False)
async def refuse_key_management() -> None:
    raise Forbidden("Keys are managed in the console, or with `aivax keys create`.")
