"""The far end of the load benchmarks, and the least that a proxy can do.

`python -m benchmarks.upstream PORT` is a provider. The message `200 0.01` gets 200 words, 0.01 s apart.
`python -m benchmarks.upstream PORT URL` passes bytes to and from that provider, unread.
"""

import asyncio
import json
import sys
import time
from contextlib import suppress

import aiohttp
import uvloop
from aiohttp import web

PATH = "/v1/chat/completions"
_HEAD = {"id": "chatcmpl-1", "created": 1, "model": "bench"}
_WORDS = ["Ferns ", "like ", "**shade** ", "and ", "water, ", "and ", "grow ", "slowly ", "in ", "winter. "]


def word(number: int) -> str:
    return _WORDS[number % len(_WORDS)] + "\n\n" * (number % 50 == 49)


def _event(choices: list[dict], **more: object) -> bytes:
    chunk = _HEAD | {"object": "chat.completion.chunk", "choices": choices} | more
    return f"data: {json.dumps(chunk)}\n\n".encode()


_CHUNKS = [_event([{"index": 0, "delta": {"content": word(n)}, "finish_reason": None}]) for n in range(50)]


async def provide(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    count, gap = (float(part) for part in body["messages"][-1]["content"].split()[:2])
    usage = {"prompt_tokens": 10, "completion_tokens": int(count), "total_tokens": 10 + int(count)}
    if not body.get("stream"):
        await asyncio.sleep(max(0, count - 1) * gap)
        message = {"role": "assistant", "content": "".join(map(word, range(int(count))))}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response(_HEAD | {"object": "chat.completion", "choices": [choice], "usage": usage})
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        started = time.monotonic()
        for number in range(int(count)):
            if gap and (wait := started + number * gap - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            await response.write(_CHUNKS[number % len(_CHUNKS)])
        ending = _event([{"index": 0, "delta": {}, "finish_reason": "stop"}]) + _event([], usage=usage)
        await response.write_eof(ending + b"data: [DONE]\n\n")
    return response


async def application(relay_to: str | None) -> web.Application:
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))

    async def relay(request: web.Request) -> web.StreamResponse:
        async with session.post(f"{relay_to}{PATH}", data=await request.read()) as reply:
            response = web.StreamResponse(headers={"Content-Type": reply.content_type})
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
        return response

    app = web.Application(client_max_size=50_000_000)
    app.on_cleanup.append(lambda _: session.close())
    app.router.add_post(PATH, relay if relay_to else provide)
    return app


if __name__ == "__main__":
    port, *target = sys.argv[1:]
    web.run_app(
        application(target[0] if target else None),
        host="127.0.0.1",
        port=int(port),
        backlog=4096,
        access_log=None,
        print=None,
        loop=uvloop.new_event_loop(),
    )
