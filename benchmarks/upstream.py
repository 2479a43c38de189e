"""The far end of the load benchmarks, and the least that a proxy can do.

`python -m benchmarks.upstream PORT` is a provider. The message `200 0.01` gets 200 words, 0.01 s apart.
A third word may name one of `SHAPES`.
`python -m benchmarks.upstream PORT URL` passes bytes to and from that provider, unread.
"""

import asyncio
import json
import re
import sys
import time
from contextlib import suppress
from itertools import cycle, islice

import aiohttp
import uvloop
from aiohttp import web

PATH = "/v1/chat/completions"
_HEAD = {"id": "chatcmpl-1", "created": 1, "model": "bench"}
_WORDS = ["Ferns ", "like ", "**shade** ", "and ", "water, ", "and ", "grow ", "slowly ", "in ", "winter. "]
_SECTION = """## Watering a fern

Most ferns want soil that stays damp but never sodden. Push a finger into the pot every few days, and water
**when the top centimetre feels dry**. In a heated room that can be twice a week, while a cool porch may need
it only once a fortnight. Our [care guide](https://ferns.example/care) has a calendar for each season.

Before you water, check these things:

- The pot has a hole, and the saucer under it is *empty*.
- The water has stood overnight, so that it is as warm as the room.
- No fronds have turned brown at the base, which is a sign of rot.

| Fern | Light | Water | Price |
|---|---|---|--:|
| Boston | Bright shade | Twice a week | $14 |
| Maidenhair | Deep shade | Every other day | $19 |
| Staghorn | Morning sun | Weekly, by soaking | $32 |

If you have one of our sensors, set `threshold` and let it remind you:

```python
sensor = Sensor("kitchen", threshold=0.35)
if sensor.moisture() < sensor.threshold:
    notify("The fern is thirsty")
```

Brown tips usually mean dry air rather than dry soil, so move the plant away from the radiator before you give
it more water. A tray of wet pebbles helps too, and new growth should look healthy within a month or so.

"""
SHAPES = {
    "paragraphs": [_WORDS[number % 10] + "\n\n" * (number == 49) for number in range(50)],
    "paragraph": _WORDS,
    "markdown": re.findall(r"\S+\s*", re.sub(r"(?<=[a-z])\n(?=[a-z*]+ |\*\*)", " ", _SECTION)),
}
"""An answer repeats the words of its shape."""


def answer_of(count: int, shape: str = "paragraphs") -> str:
    return "".join(islice(cycle(SHAPES[shape]), count))


def _event(choices: list[dict], **more: object) -> bytes:
    chunk = _HEAD | {"object": "chat.completion.chunk", "choices": choices} | more
    return f"data: {json.dumps(chunk)}\n\n".encode()


_CHUNKS = {
    shape: [_event([{"index": 0, "delta": {"content": word}, "finish_reason": None}]) for word in words]
    for shape, words in SHAPES.items()
}


async def provide(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    asked = body["messages"][-1]["content"].split()
    count, gap = float(asked[0]), float(asked[1])
    shape = asked[2] if len(asked) > 2 and asked[2] in SHAPES else "paragraphs"
    usage = {"prompt_tokens": 10, "completion_tokens": int(count), "total_tokens": 10 + int(count)}
    if not body.get("stream"):
        await asyncio.sleep(max(0, count - 1) * gap)
        message = {"role": "assistant", "content": answer_of(int(count), shape)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response(_HEAD | {"object": "chat.completion", "choices": [choice], "usage": usage})
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        started = time.monotonic()
        for number, chunk in enumerate(islice(cycle(_CHUNKS[shape]), int(count))):
            if gap and (wait := started + number * gap - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            await response.write(chunk)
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
