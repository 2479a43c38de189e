from fastapi import APIRouter

router = APIRouter(tags=["Health"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", summary="200 once requests can be served")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}
