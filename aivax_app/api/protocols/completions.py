"""The OpenAI-compatible endpoint. A caller who hangs up stops the answer."""

import asyncio
from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response

from aivax_app.accounts.keys import ApiKey
from aivax_app.api import auth, edges, errors
from aivax_app.api.auth import AnyKey, any_key
from aivax_app.api.bodies import PromptRoute, limited, read_model
from aivax_app.api.event_stream import KEEP_ALIVE_SECONDS, EventStream
from aivax_app.api.protocols import completions_reply
from aivax_app.api.protocols.completions_request import CompletionRequest
from aivax_app.core import background, load
from aivax_app.gateway.events import Listener
from aivax_app.gateway.stateless.completions import Completion, prepare


class _Route(PromptRoute):
    """Resolves the route's arguments by hand, since FastAPI's injection is a tenth of a request's cost."""

    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:
        async def handle(request: Request) -> Response:
            # Before the key and the body are read, so that refusing stays far cheaper than answering.
            load.expect_room()
            key = await any_key(request)
            if not key.is_public:
                edges.hide_from_other_sites(request)
            await auth.check_limits(key, request)
            body = await read_model(limited(request, self.max_bytes), CompletionRequest)
            return await create_chat_completion(body, key, request)

        return handle


router = APIRouter(tags=["OpenAI-compatible"], route_class=_Route, responses=errors.DOCUMENTED_FOR_OPENAI)


@router.post("/v1/chat/completions", description="Takes a private or a public key. Also under `/api`.")
@router.post("/api/v1/chat/completions", include_in_schema=False)
async def create_chat_completion(body: CompletionRequest, key: AnyKey, request: Request) -> Response:
    place = load.Place()
    with place.released_on_failure():
        completion = await prepare(body.to_request(key))
        place.expect_room_for(completion.gateway_id)
    if not body.stream:
        await asyncio.wait([_start(request, key, place, completion)])
        return completions_reply.whole(completion)

    stream = EventStream(keep_alive="no-ping" not in request.headers.get("sse-stream-options", ""))
    chunks = completions_reply.Chunks(completion, stream)
    work = _start(request, key, place, completion, chunks.on_event)
    # Until the headers are sent, a failure can still have its own status.
    await asyncio.wait([work, chunks.began], timeout=KEEP_ALIVE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    if work.done() and completion.error and not chunks.began.done():
        return completions_reply.whole(completion)
    work.add_done_callback(lambda _: chunks.end())
    return stream.response(on_close=work.cancel)


def _start(
    request: Request, key: ApiKey, place: load.Place, completion: Completion, listener: Listener | None = None
) -> asyncio.Task[None]:
    work = background.spawn(_run_and_charge(key, completion, listener))
    watching = asyncio.create_task(_cancel_on_disconnect(request, work))
    work.add_done_callback(place.release)
    work.add_done_callback(lambda _: watching.cancel())
    return work


async def _run_and_charge(key: ApiKey, completion: Completion, listener: Listener | None) -> None:
    try:
        await completion.run(listener)
    finally:
        await auth.charge(key, completion.answer.calls)


async def _cancel_on_disconnect(request: Request, work: asyncio.Task[None]) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()
