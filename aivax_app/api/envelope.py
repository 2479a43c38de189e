"""The shape of a successful reply."""

from typing import Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel

from aivax_app.core.settings import settings

Data = TypeVar("Data")


class Envelope(BaseModel, Generic[Data]):
    message: str | None = None
    data: Data


Done = Envelope[None]


def done(message: str) -> Done:
    return Done(message=message, data=None)


def public_url(request: Request) -> str:
    return settings().public_url or str(request.base_url).rstrip("/")
