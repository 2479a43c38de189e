"""Speed and recall of search, with the built-in model: python -m benchmarks.search [PASSAGES] [DATABASE]

With 0 passages, it measures recall on a small shop. Otherwise it times searches among that many, made as
`search_data` describes. On PostgreSQL they are kept for the next run: give each size a database of its own.
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import psutil
from sqlmodel import select

from aivax_app.gateway.context import follow_ups
from aivax_app.knowledge import search
from aivax_app.knowledge.filters import matching, syntax
from aivax_app.knowledge.index import graph_builder, index_queue, indexer, vectors
from aivax_app.knowledge.tables import Collection, Document
from aivax_app.providers import embeddings, upstream
from aivax_app.providers.local import embedding_models
from aivax_app.store.database import Db, is_postgres, reads, writes, writing_engine
from aivax_app.store.startup import opened
from benchmarks import search_data
from benchmarks.search_exact import ExactScan
from benchmarks.search_questions import ARTICLES, QUESTIONS

_MODEL = embedding_models[embeddings.RECOMMENDED]
_SECRET_KEY = "the search benchmark's own secret key"


class _Question(NamedTuple):
    text: str
    background: search.Background | None = None


@writes
def _collection(db: Db, articles: list[str]) -> str:
    collection = Collection(name="Benchmark")
    db.add(collection)
    db.flush()
    for number, article in enumerate(articles):
        index_queue.queue(db, Document(collection_id=collection.id, name=f"a{number}", contents=article))
    return collection.id


def _vacuum() -> None:
    """As autovacuum would, a minute or two later."""
    with writing_engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


async def shop_recall() -> None:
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


async def _large_collection(real: search_data.Real, size: int) -> str:
    name = f"Benchmark {size} {real.digest}"
    if kept := await reads(lambda db: db.scalar(select(Collection.id).filter_by(name=name)))():
        await graph_builder.catch_up()
        return kept
    collection_id = await search_data.fill(name, real, size)
    if is_postgres():
        await asyncio.to_thread(_vacuum)
        began = time.perf_counter()
        await graph_builder.catch_up()
        print(f"Building the index took {time.perf_counter() - began:.0f} s")
    return collection_id


def _questions(real: search_data.Real, count: int) -> dict[str, list[_Question]]:
    """The first and the last message of each conversation in a sample."""
    long = [turns for turns in real.conversations if len(turns) > 1]
    sample = random.Random(0).sample(long, min(count, len(long)))
    last = [_Question(one[-1], follow_ups.background(one[-1], one[:-1:2], one[-2])) for one in sample]
    return {"first questions": [_Question(turns[0]) for turns in sample], "follow-ups": last}


async def _ask(collection_id: str, question: _Question, tag: str | None) -> set[int]:
    """The first five passages. The filter is applied afresh, as it is for each message."""
    where = await matching.searchable({collection_id: syntax.parse(f'tags has "{tag}"') if tag else None})
    found = await search.explained(
        [collection_id], [question.text], limit=5, background=question.background, where=where
    )
    assert not found.warning, found.warning
    return {hit.passage_id for hit in found.hits}


async def _timed(collection_id: str, questions: list[_Question], tag: str | None) -> str:
    [worker] = psutil.Process().children()
    times, cpu_before = [], time.process_time() + sum(worker.cpu_times()[:2])
    for question in questions:
        began = time.perf_counter()
        await _ask(collection_id, question, tag)
        times.append((time.perf_counter() - began) * 1000)
    cpu = (time.process_time() + sum(worker.cpu_times()[:2]) - cpu_before) * 1000 / len(questions)
    return f"p50 {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms, mean CPU {cpu:.0f} ms"


async def _recall(collection_id: str, questions: list[_Question], tag: str | None, exact: ExactScan) -> str:
    of_nearest, of_hits, nearest = [], [], vectors.nearest

    def exactly(
        db: Db, ids: list[str], model: str, vector: bytes, limit: int, among: Any
    ) -> dict[int, float]:
        found, true = (
            nearest(db, ids, model, vector, limit, among=among),
            exact.nearest(db, vector, limit, among),
        )
        of_nearest.extend(key in found for key in sorted(true, key=true.__getitem__)[-10:])
        return true

    for question in questions:
        hits = await _ask(collection_id, question, tag)
        with patch.object(vectors, "nearest", exactly):
            of_hits += (key in hits for key in await _ask(collection_id, question, tag))
    return f"recall of the ten nearest vectors {np.mean(of_nearest):.3f}, of five hits {np.mean(of_hits):.3f}"


async def at_size(options: argparse.Namespace) -> None:
    real = search_data.read(options.set)
    collection_id = await _large_collection(real, options.passages)
    began = time.perf_counter()
    await search.search([collection_id], ["warm up"], limit=5)
    print(f"{options.passages:,} passages: first search {time.perf_counter() - began:.1f} s")
    exact = await reads(ExactScan)(collection_id) if options.recall else None
    for tag in options.tags or [None]:
        for kind, questions in _questions(real, options.questions).items():
            asked = collection_id, questions, tag
            figures = await (_recall(*asked, exact) if exact else _timed(*asked))
            print(f"  {kind}, {tag or 'unfiltered'}: {figures}", flush=True)
    if not exact:
        print(f"  memory {psutil.Process().memory_info().rss / 1e6:.0f} MB")


async def main(options: argparse.Namespace) -> None:
    async with opened():
        try:
            await _MODEL.endpoint()
            await (at_size(options) if options.passages else shop_recall())
        finally:
            await asyncio.gather(upstream.close(), _MODEL.close())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", nargs="?", type=int, default=50_000)
    parser.add_argument("database", nargs="?", default="", help="the address of a PostgreSQL database")
    parser.add_argument("--set", type=Path, help="real passages and conversations, as `retrieval` reads them")
    parser.add_argument("--questions", type=int, default=200, help="how many conversations to ask from")
    parser.add_argument("--tags", nargs="+", choices=search_data.TAGS, help="filter by each of these in turn")
    parser.add_argument("--recall", action="store_true", help="compare with an exact scan, and time nothing")
    given = parser.parse_args()
    if given.recall and not given.database:
        parser.error("--recall is for PostgreSQL. On SQLite every search is exact.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"AIVAX_DATA_DIR": folder, "AIVAX_EMBEDDING_URL": "", "AIVAX_SECRET_KEY": _SECRET_KEY}
        os.environ["AIVAX_DATABASE_URL"] = given.database
        asyncio.run(main(given))
