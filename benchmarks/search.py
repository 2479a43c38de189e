"""Recall and speed of search, with the built-in embedding model: python -m benchmarks.search [PASSAGES]

To measure PostgreSQL, add the address of an empty database.
"""

import asyncio
import os
import sys
import tempfile
import time

import numpy as np
import psutil

from aivax_app.gateway.context import follow_ups
from aivax_app.knowledge import search
from aivax_app.knowledge.index import index_queue, indexer
from aivax_app.knowledge.tables import Collection, Document, Passage, passage_index
from aivax_app.providers import embeddings, upstream
from aivax_app.providers.local import embedding_models
from aivax_app.store.database import Db, insert, is_postgres, writes, writing_engine
from aivax_app.store.search.text_search import Entry
from aivax_app.store.startup import opened
from benchmarks.search_questions import ARTICLES, QUESTIONS

_MODEL = embedding_models[embeddings.RECOMMENDED]
_WORDS_IN_A_PASSAGE = 80
_VOCABULARY = 30_000


@writes
def _collection(db: Db, articles: list[str]) -> str:
    collection = Collection(name="Benchmark")
    db.add(collection)
    db.flush()
    for number, article in enumerate(articles):
        index_queue.queue(db, Document(collection_id=collection.id, name=f"a{number}", contents=article))
    return collection.id


@writes
def _add_synthetic(db: Db, collection_id: str, start: int, end: int) -> None:
    """Random vectors, and words by Zipf's law. The articles' words are among the commonest."""
    random = np.random.default_rng(start)
    real = list(dict.fromkeys(word for word in " ".join(ARTICLES).lower().split() if word.isalpha()))
    words = [
        "".join(letters)
        for letters in np.random.default_rng(0).choice([*"abcdeilmnoprstu"], (_VOCABULARY, 7))
    ]
    words[: 4 * len(real) : 4] = real
    shares = 1 / np.arange(1, _VOCABULARY + 1)
    drawn = random.choice(_VOCABULARY, (end - start, _WORDS_IN_A_PASSAGE), p=shares / shares.sum())
    texts = {
        10_000 + start + n: " ".join(map(words.__getitem__, row)) for n, row in enumerate(drawn.tolist())
    }
    vectors = random.standard_normal((end - start, 384), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    collection = db.get_one(Collection, collection_id)
    collection.revision += 1
    document = Document(collection_id=collection_id, name=str(start), contents="", index_state="indexed")
    db.add(document)
    db.flush()
    shared = {"collection_id": collection_id, "document_id": document.id, "position": 0, "heading": ""}
    shared |= {"revision": collection.revision, "vector_model": embeddings.RECOMMENDED}
    rows = zip(texts.items(), vectors, strict=True)
    db.connection().execute(
        insert(Passage),
        [shared | {"id": id_, "content": text, "vector": v.tobytes()} for (id_, text), v in rows],
    )
    passage_index.put(db, [Entry(id_, collection_id, text) for id_, text in texts.items()])


def _vacuum() -> None:
    """As autovacuum would, a minute or two later."""
    with writing_engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


async def recall() -> None:
    collection_id = await _collection(ARTICLES)
    loops = [asyncio.create_task(loop()) for loop in (indexer.keep_splitting, indexer.keep_embedding)]
    while (await index_queue.progress([collection_id]))[collection_id].queued:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    for loop in loops:
        loop.cancel()
    for mode in ("hybrid", "text", "embeddings"):
        for group, questions in QUESTIONS.items():
            first = found = 0
            for question, article in questions:
                hits = [
                    hit.content
                    for hit in await search.search([collection_id], [question], limit=5, mode=mode)
                ]
                first += hits[:1] == [article]
                found += article in hits
            print(f"{mode:<11}{group:<11} in the first five: {found}/{len(questions)}, first: {first}")


async def speed(size: int) -> None:
    collection_id = await _collection([])
    server = psutil.Process()
    [worker] = server.children()
    questions = [question for group in QUESTIONS.values() for question, _ in group]

    def cpu() -> float:
        return time.process_time() + sum(worker.cpu_times()[:2])

    async def timed(*, follows: bool) -> str:
        times, used = [], []
        for at, question in enumerate(questions):
            background = follow_ups.background(question, [questions[at - 1]], "") if follows else None
            cpu_before, began = cpu(), time.perf_counter()
            found = await search.explained([collection_id], [question], limit=5, background=background)
            times.append((time.perf_counter() - began) * 1000)
            used.append((cpu() - cpu_before) * 1000)
            assert not found.warning, found.warning
        return (
            f"p50 {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms; "
            f"CPU mean {np.mean(used):.0f} ms, p95 {np.percentile(used, 95):.0f} ms"
        )

    for start, end in ((0, size // 2), (size // 2, size)):
        for at in range(start, end, 5000):
            await _add_synthetic(collection_id, at, min(end, at + 5000))
        if is_postgres():
            await asyncio.to_thread(_vacuum)
        began = time.perf_counter()
        await search.search([collection_id], ["warm up"], limit=5)
        print(f"{end:,} passages: first search {time.perf_counter() - began:.1f} s")
        print("  first questions:", await timed(follows=False))
        print("  follow-ups:", await timed(follows=True))
        print(f"  memory {server.memory_info().rss / 1e6:.0f} MB")


async def main(size: int) -> None:
    async with opened():
        try:
            await _MODEL.endpoint()
            await recall()
            if size:
                await speed(size)
        finally:
            await asyncio.gather(upstream.close(), _MODEL.close())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"AIVAX_DATA_DIR": folder, "AIVAX_EMBEDDING_URL": "", "AIVAX_SECRET_KEY": folder}
        os.environ["AIVAX_DATABASE_URL"] = sys.argv[2] if sys.argv[2:] else ""
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 50_000))
