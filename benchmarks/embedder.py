"""The built-in embedder's memory, its time for a question, and how long it takes to wake. Linux only.

With a set in the format of `benchmarks.retrieval`, it instead compares tokens, vectors and rankings with
llama.cpp's server on the same model file, which made the vectors that 0.1.0 stored.
"""

import argparse
import asyncio
import gzip
import json
import os
import random
import statistics
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from aivax_app.providers.local import LocalEndpoint, LocalModel, embedding_models, encoders
from benchmarks.processes import report
from benchmarks.search_questions import ARTICLES, QUESTIONS

BUDGET_MEGABYTES = 250
MAX_TOKENS = 512
SEARCH_SECONDS = 3
_HTTP = httpx.Client(timeout=120, trust_env=False)


def _post(endpoint: LocalEndpoint, path: str, **body: Any) -> httpx.Response:
    address = endpoint.base_url.removesuffix("/v1") + path
    return _HTTP.post(address, json=body, headers={"Authorization": f"Bearer {endpoint.api_key}"})


def _embed(endpoint: LocalEndpoint, *texts: str) -> list[float]:
    """Halves a text that has too many tokens, as the server does."""
    answer = _post(endpoint, "/v1/embeddings", input=texts)
    if answer.is_error and len(texts[0]) > MAX_TOKENS // 2:
        return _embed(endpoint, texts[0][: len(texts[0]) // 2])
    return answer.raise_for_status().json()["data"][0]["embedding"]


def _worker() -> psutil.Process:
    (child,) = psutil.Process().children()
    return child


def _memory(when: str) -> float:
    """Prints what the worker holds, and returns its peak so far."""
    rows = (line.split() for line in Path(f"/proc/{_worker().pid}/status").read_text().splitlines())
    size = {row[0]: int(row[1]) * 1024 / 1e6 for row in rows if row[-1] == "kB"}
    print(f"Resident {when}: {size['VmRSS:']:.0f} MB, of which {size['RssFile:']:.0f} MB is file-backed")
    return size["VmHWM:"]


def _time(what: str, endpoint: LocalEndpoint, requests: list[list[str]]) -> None:
    started, clock = sum(_worker().cpu_times()[:2]), []
    for texts in requests:
        sent = time.perf_counter()
        _embed(endpoint, *texts)
        clock.append(time.perf_counter() - sent)
    cpu = (sum(_worker().cpu_times()[:2]) - started) / len(requests)
    print(f"{what}: {cpu * 1000:.1f} ms of CPU, median {statistics.median(clock) * 1000:.1f} ms by the clock")


async def cost(model: LocalModel, passages: int) -> bool:
    await model.endpoint()  # A first start also downloads and converts it.
    await model.close()
    endpoint = await model.endpoint()
    _memory("after loading")
    questions = [question for group in QUESTIONS.values() for question, _ in group]
    _time("A question", endpoint, [[question] for question in questions * 2])
    _memory("after questions")
    follow_ups = [[last, f"{first} {last}"] for first, last in pairwise(questions)]
    _time("A follow-up's two texts", endpoint, follow_ups)
    words, chance = " ".join(ARTICLES).split(), random.Random(1)
    long = [" ".join(chance.choices(words, k=400))[: chance.randint(800, 2000)] for _ in range(passages)]
    _time("A passage of 800 to 2,000 characters", endpoint, [[text] for text in long])
    _embed(endpoint, "a " * (MAX_TOKENS - 2))
    peak = _memory(f"after {passages} passages")
    return report("Peak memory, MB", peak, BUDGET_MEGABYTES)


async def waking(model: LocalModel) -> bool:
    clock, cpu, left = [], [], 0
    for _ in range(3):
        while model.status.phase != "asleep":  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await asyncio.to_thread(psutil.wait_procs, psutil.Process().children(), 5)
        left, started = len(psutil.Process().children()), time.perf_counter()
        with model.in_use():
            _embed(await model.endpoint(), "Can I return a plant?")
            clock.append(time.perf_counter() - started)
            cpu.append(sum(_worker().cpu_times()[:2]))
    print(f"Processes while asleep: {left}. Waking takes {statistics.median(cpu):.2f} s of CPU")
    return report("From asleep to the first vector, median of 3, s", statistics.median(clock), SEARCH_SECONDS)


def agreement(ours: LocalEndpoint, name: str, path: Path, sample: int) -> None:
    from huggingface_hub import constants

    from aivax_app.providers.local.worker import llama_server
    from aivax_app.providers.local.worker.model_file import ModelFile
    from aivax_app.providers.local.worker.tokenizer import Tokenizer

    folder = encoders.EMBEDDERS[name].repository.replace("/", "--")
    file = Path(constants.HF_ASSETS_CACHE) / "aivax" / folder / "model/model.gguf"
    params = llama_server.private_parameters(file, {"name": name, "api_key": "k", "context_size": MAX_TOKENS})
    params.embedding, params.n_batch, params.n_ubatch = True, MAX_TOKENS, MAX_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    server = llama_server.start(params)
    theirs = LocalEndpoint(server.listening_address, "k", name)

    given = json.loads(gzip.decompress(path.read_bytes()))
    documents = list(given["documents"].values())
    questions = [question["turns"][-1] for question in given["questions"]]
    with file.open("rb") as opened:
        tokenizer = Tokenizer(ModelFile(opened).values)
    same = sum(
        tokenizer.single(text) == _post(theirs, "/tokenize", content=text, add_special=True).json()["tokens"]
        for text in documents + questions
    )
    print(f"The same tokens: {same} of {len(documents + questions)} texts")

    chance = random.Random(1)
    documents, questions = (chance.sample(texts, min(sample, len(texts))) for texts in (documents, questions))
    old, new = (np.array([_embed(one, text) for text in documents + questions]) for one in (theirs, ours))
    cosines = (old * new).sum(axis=1)
    print(f"Cosine over {len(cosines)} texts: mean {cosines.mean():.5f}, least {cosines.min():.5f}")
    stored = old[: len(documents)]
    before, after = (np.argsort(-asked[len(documents) :] @ stored.T)[:, :5] for asked in (old, new))
    shared = statistics.mean(len(set(one) & set(other)) / 5 for one, other in zip(before, after, strict=True))
    first = (before[:, 0] == after[:, 0]).mean()
    print(
        f"Against llama.cpp's stored vectors: {shared:.1%} of the top 5 agree, and {first:.1%} of the first"
    )


async def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path)
    parser.add_argument("--model", choices=encoders.EMBEDDERS, default=encoders.GRANITE.name)
    parser.add_argument("--sample", type=int, default=300, help="how many passages, and questions of a set")
    given = parser.parse_args()
    os.environ["AIVAX_LOCAL_IDLE_SECONDS"] = "1"
    model = embedding_models[given.model]
    try:
        with model.in_use():
            if given.set:
                agreement(await model.endpoint(), given.model, given.set, given.sample)
                return True
            is_small = await cost(model, given.sample)
        return await waking(model) and is_small
    finally:
        await model.close()


if __name__ == "__main__":
    raise SystemExit(not asyncio.run(main()))
