"""What indexing one document costs the server, at two lengths: python -m benchmarks.indexing [CHARACTERS]

The second document is ten times as long as the first. The embedding provider is a mock in another process.
"""

import asyncio
import json
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from typing import Any

from sqlalchemy import Engine, event

from aivax_app.knowledge import collections, documents
from aivax_app.knowledge.index import index_queue, indexer
from aivax_app.providers import upstream
from aivax_app.store.startup import opened

_STEPS_PER_TICK = 100

counts: Counter[str] = Counter()


def _tick() -> None:
    counts["sqlite_steps"] += _STEPS_PER_TICK


@event.listens_for(Engine, "connect")
def _count_steps(connection: Any, _: object) -> None:
    connection.set_progress_handler(_tick, _STEPS_PER_TICK)


@event.listens_for(Engine, "before_cursor_execute")
def _count_rewrites(_connection: object, _cursor: object, statement: str, *_: object) -> None:
    counts["document_writes"] += statement.startswith("UPDATE document ")


def _text(characters: int) -> str:
    chance = random.Random(characters)
    words = ["".join(chance.choices("abcdeilmnoprstu", k=7)) for _ in range(3000)]
    return "\n\n".join(" ".join(chance.choices(words, k=50)) for _ in range(characters // 402))


async def _cost(characters: int) -> dict[str, float]:
    collection = await collections.create(collections.NewCollection(name="Benchmark"))
    new = documents.NewDocument(name="long", contents=_text(characters))
    counts.clear()
    began = time.process_time()
    await documents.upsert(collection.id, new)
    while (await index_queue.progress([collection.id]))[collection.id].queued:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    return {"characters": characters, "cpu_seconds": round(time.process_time() - began, 2), **counts}


async def main(characters: int) -> None:
    async with opened():
        loops = [asyncio.create_task(loop()) for loop in (indexer.keep_splitting, indexer.keep_embedding)]
        await _cost(1000)  # Imports the libraries.
        for length in (characters, 10 * characters):
            print(json.dumps(await _cost(length)))
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)
        await upstream.close()


def _serve(addresses: Any) -> None:
    from tests.support.far_ends.embedder import Embedder

    addresses.put(Embedder(dimensions=384).base_url)
    threading.Event().wait()


if __name__ == "__main__":
    addresses: Any = multiprocessing.Queue()
    multiprocessing.Process(target=_serve, args=(addresses,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"AIVAX_DATA_DIR": folder, "AIVAX_SECRET_KEY": folder, "AIVAX_DATABASE_URL": ""}
        os.environ["AIVAX_EMBEDDING_URL"] = addresses.get()
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 490_000))
