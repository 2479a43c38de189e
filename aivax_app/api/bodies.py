"""Reads request bodies: within a limit, and as JSON whatever their label, which curl gets wrong."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import Message

from aivax_app import foreign_json
from aivax_app.errors import InvalidInput, TooLarge
from aivax_app.wire import Model, invalid_field, invalid_input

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
    """Refuses in the same words as a route that leaves this to FastAPI."""
    body = await request.body()
    if not body or (value := parse_json(body)) is None:
        raise invalid_field("body", "This field is required.")
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid_input(item | {"loc": item["loc"] or ["body"]} for item in error.errors()) from None


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._body = body
        self._json = parse_json(body) if body else None


class JsonRoute(APIRoute):
    max_bytes: ClassVar[int] = 4 * MEGABYTE

    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        handle = super().get_route_handler()
        takes_json = self.body_field is not None and not isinstance(self.body_field.field_info, params.Form)

        async def handle_checked(request: Request) -> Response:
            request = limited(request, self.max_bytes)
            return await handle(_ParsedRequest(request, await request.body()) if takes_json else request)

        return handle_checked


class PromptRoute(JsonRoute):
    """For bodies that may hold media as base64."""

    max_bytes = 40 * MEGABYTE
