"""Recall@5 of what a gateway shows its model: python -m benchmarks.retrieval SET.json.gz [options]

A set is JSON, gzipped or not. `documents` maps an id to its text. Each of `questions` has `turns` (the user's
and the assistant's by turns, ending with the user's), `group`, and `relevant`: the ids of the documents that
answer it. A question's recall is the share of those that have a passage among the first five.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import Any

from tests.support.far_ends.provider import Provider
from tests.support.knowledge import COLLECTIONS
from tests.support.servers.server import Server, data, eventually

_ALONE = {"queryStrategy": "Plain", "knowledgeBaseMinimumScore": 0}
_GATEWAYS: dict[str, dict[str, Any]] = {
    "default": {},
    "bm25": _ALONE | {"rerankerName": "lexical"},
    "embedder": _ALONE | {"rerankerName": "none"},
    "smart": {"rerankerName": "smart"},
}
_SOURCE = re.compile(r"^\[\d+\] (.+)$", re.MULTILINE)
_DOWNLOAD_SECONDS = 3600


def _indexed(server: Server, documents: dict[str, str]) -> str:
    lines = "\n".join(json.dumps({"docid": name, "text": text}) for name, text in documents.items())
    kept = server.folder / f"{hashlib.sha256(lines.encode()).hexdigest()}.id"
    if not kept.exists():
        made = data(server.api.post(COLLECTIONS, json={"collectionName": "Benchmark"}))["collectionId"]
        data(server.api.post(f"{COLLECTIONS}/{made}/documents", files={"documents": ("set.jsonl", lines)}))
        kept.write_text(made)
    while data(server.api.get("/api/v1/settings/embeddings/status"))["queuedDocuments"]:
        time.sleep(2)
    return kept.read_text()


def _shown(server: Server, provider: Provider, gateway: str, turns: list[str]) -> list[str]:
    """The title of each passage that the model was given, in order."""
    roles = ("user", "assistant")
    messages = [{"role": roles[at % 2], "content": text} for at, text in enumerate(turns)]
    provider.say("Noted.")
    server.api.post("/v1/chat/completions", json={"model": gateway, "messages": messages}).raise_for_status()
    content = provider.requests.pop().json["messages"][-1]["content"]
    return _SOURCE.findall(content if isinstance(content, str) else "\n".join(p["text"] for p in content))


def _report(name: str, questions: list[dict[str, Any]], shown: list[list[str]]) -> None:
    groups: defaultdict[str, list[float]] = defaultdict(list)
    for question, titles in zip(questions, shown, strict=True):
        if relevant := set(question["relevant"]):
            for group in (question["group"], "all"):
                groups[group].append(len(relevant.intersection(titles[:5])) / len(relevant))
        else:
            groups[f"{question['group']} (found nothing)"].append(not titles)
    cells = (f"{group} {mean(values):.3f} ({len(values)})" for group, values in sorted(groups.items()))
    print(f"{name:<10}", *cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--gateways", nargs="+", choices=_GATEWAYS, default=["default", "bm25", "embedder"])
    parser.add_argument("--groups", nargs="+", help="only the questions of these groups")
    parser.add_argument("--sample", type=int, help="only this many questions, drawn with the seed 0")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the index for the next run")
    options = parser.parse_args()
    raw = options.set.read_bytes()
    given = json.loads(gzip.decompress(raw) if options.set.suffix == ".gz" else raw)
    questions = [one for one in given["questions"] if not options.groups or one["group"] in options.groups]
    if options.sample:
        questions = random.Random(0).sample(questions, options.sample)
    with tempfile.TemporaryDirectory() as scratch, closing(Provider()) as provider:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        server = Server(folder, AIVAX_EMBEDDING_URL="").start()
        try:
            collection = _indexed(server, given["documents"])
            for name in options.gateways:
                gateway = server.gateway(provider, knowledgeCollections=[collection], **_GATEWAYS[name])
                if name == "smart":
                    _start_reranker(server, collection, questions[0]["turns"][-1])
                earlier = len(server.output)
                shown = [_shown(server, provider, gateway, one["turns"]) for one in questions]
                _report(name, questions, [[t for t in titles if t in given["documents"]] for titles in shown])
                if failures := len(
                    re.findall("Searching by words alone|first order", server.output[earlier:])
                ):
                    print(f"{failures} searches went on without a model that was too slow.")
        finally:
            server.kill()


def _start_reranker(server: Server, collection: str, question: str) -> None:
    """With the longest deadline, so that the figure does not depend on how busy the machine is."""
    data(server.api.patch("/api/v1/settings/reranker", json={"deadlineSeconds": 15}))
    query = {"collections": collection, "terms": question, "reranker": "smart", "minScore": 0}
    data(server.api.post("/api/v2/query", json=query))
    eventually(lambda: re.search(r"mmarco\S+ is ready", server.output), _DOWNLOAD_SECONDS)


if __name__ == "__main__":
    main()
