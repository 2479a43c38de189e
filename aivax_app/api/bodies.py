"""Reads request bodies: after authentication, within a size limit, and as JSON whatever the Content-Type."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from fastapi import APIRouter, Request, Response, params
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.types import Message

from aivax_app.api import auth
from aivax_app.core import foreign_json
from aivax_app.core.errors import InvalidInput, TooLarge
from aivax_app.core.wire import Model, invalid_field, invalid_input

MEGABYTE = 1_000_000


def limited(request: Request, max_bytes: int) -> Request:
    """The same request, which raises `TooLarge` as soon as its body is known to pass the limit."""
    too_large = TooLarge(f"The request is larger than the limit of {max_bytes / MEGABYTE:g} MB.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > max_bytes:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise too_large
        return message

    return Request(request.scope, receive)


def parse_json(body: bytes) -> Any:
    try:
        return foreign_json.strict(body)
    except ValueError as error:
        raise InvalidInput(f"The body {error}.") from None


async def read_model(request: Request, model: type[Model]) -> Model:
    """Parses the body by hand, with the same error messages as a route that FastAPI validates."""
    if (value := await _parsed(await request.body(), model, PromptRoute.inline_bytes)) is None:
        raise invalid_field("body", "This field is required.")
    return value


async def _parsed(body: bytes, model: type[BaseModel] | None, inline_bytes: int) -> Any:
    def parse() -> Any:
        value = parse_json(body) if body else None
        try:
            return model.model_validate(value) if model and value is not None else value
        except ValidationError as error:
            raise invalid_input(item | {"loc": item["loc"] or ["body"]} for item in error.errors()) from None

    return parse() if len(body) <= inline_bytes else await asyncio.to_thread(parse)


class _ParsedRequest(Request):
    """Gives FastAPI a body that is already validated, which it then does not parse again."""

    def __init__(self, request: Request, body: bytes, value: Any) -> None:
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._body = body
        self._json = value


class JsonRoute(APIRoute):
    max_bytes: ClassVar[int] = 4 * MEGABYTE
    inline_bytes: ClassVar[int] = 0
    """Larger bodies are parsed on a thread. Even small settings can be slow to check: they hold schemas."""

    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        handle = super().get_route_handler()
        field = self.body_field.field_info if self.body_field else None
        declared = field.annotation if field else None
        model = declared if isinstance(declared, type) and issubclass(declared, BaseModel) else None

        async def handle_checked(request: Request) -> Response:
            request = limited(request, self.max_bytes)
            if field:
                await auth.admit(request, self.dependant)
            if field and not isinstance(field, params.Form):
                body = await request.body()
                request = _ParsedRequest(request, body, await _parsed(body, model, self.inline_bytes))
            return await handle(request)

        return handle_checked


class PromptRoute(JsonRoute):
    """For bodies that may hold media as base64."""

    max_bytes = 40 * MEGABYTE
    inline_bytes = 100_000


def private_router(prefix: str, tag: str, route_class: type[JsonRoute] = JsonRoute) -> APIRouter:
    """For routes that need a private key."""
    return APIRouter(prefix=prefix, tags=[tag], dependencies=auth.PRIVATE, route_class=route_class)
