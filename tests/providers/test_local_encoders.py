"""The built-in search models: what they compute, beside llama.cpp, and how they sleep."""

import asyncio
import base64
import json
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.settings import settings
from aivax_app.providers import embeddings, upstream
from aivax_app.providers.local import LocalModel, encoders
from aivax_app.providers.local.worker import bert, llama_server
from aivax_app.providers.local.worker.model_file import ModelFile
from aivax_app.providers.local.worker.tokenizer import Tokenizer
from tests.support.servers.server import data, eventually

pytestmark = pytest.mark.timeout(600)

WIDTH = 64
TEXTS = ["a", "abc cab  ba", "b</s>c 東京 a", "cab " * 40]
# llama.cpp's tokens for Granite, which stored vectors were made from.
GRANITE_TOKENS = {
    "": [0, 2],
    "  Devolu\xe7\xe3o\tem\n30 dias ": [0, 262, 23232, 1156, 352, 496, 14850, 2],
    "cafe\u0301 \ufb01ne \uff21\u2460": [0, 26216, 5885, 62, 418, 2],
    "a</s>b <mask> <s>": [0, 10, 2, 876, 6, 250001, 0, 2],
    "\u6771\u4eac\u306f\u3069\u3053\u061f \u0645\u0631\u062d\u0628\u0627": [
        0,
        6,
        22888,
        342,
        55325,
        1245,
        665,
        193478,
        258,
        2,
    ],
    "x\U000f0000\U000f0001y \U0001f331\u200b\xa0z": [0, 1022, 3, 53, 6, 245971, 97, 2],
    "SKU-4471....": [0, 6, 105620, 11565, 158222, 5, 27, 2],
}


def write_tiny_model(home, encoder):
    """Random weights, in the cache as if downloaded and converted."""
    chance = np.random.default_rng(1)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "a", "b", "c", "▁a", "ab", "bc", "▁cab"]
    empty_map = (1024).to_bytes(4, "little") + bytes(1025)
    tokenizer = {
        "model": {"vocab": [[piece, -chance.uniform(1, 5)] for piece in pieces]},
        "normalizer": {"precompiled_charsmap": base64.b64encode(empty_map).decode()},
    }
    config = {"model_type": "xlm-roberta", "pad_token_id": 1, "vocab_size": len(pieces), "type_vocab_size": 1}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 514}
    config |= {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "layer_norm_eps": 1e-5}
    tables = {"word": len(pieces), "position": 514, "token_type": 1}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, WIDTH) for name, rows in tables.items()}
    square = (WIDTH, WIDTH)
    layer = {f"attention.self.{name}": square for name in ("query", "key", "value")}
    layer |= {"attention.output.dense": square, "attention.output.LayerNorm": (WIDTH,)}
    layer |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
    layer |= {"output.LayerNorm": (WIDTH,)}
    parts = {f"encoder.layer.{at}.{name}": shape for at in (0, 1) for name, shape in layer.items()}
    parts["embeddings.LayerNorm"] = (WIDTH,)
    if encoder.pooling == "RANK":
        parts |= {"classifier.dense": square, "classifier.out_proj": (1, WIDTH)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    header, weights = {}, b""
    for name, shape in shapes.items():
        raw = chance.normal(name.endswith("Norm.weight"), 0.15, shape).astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(weights), len(weights + raw)]}
        weights += raw
    listing = json.dumps(header).encode()
    (home / "model.safetensors").write_bytes(len(listing).to_bytes(8, "little") + listing + weights)
    (home / "config.json").write_text(json.dumps(config))
    (home / "tokenizer.json").write_text(json.dumps(tokenizer))
    path = cached(home / "assets", encoder)
    path.parent.mkdir(parents=True)
    bert.convert(home, path, lambda *_: None, encoder.pooling)
    return path


def cached(assets, encoder):
    return assets / "aivax" / encoder.repository.replace("/", "--") / "model/model.gguf"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path


def model_of(encoder):
    worker = "aivax_app.providers.local.worker.embedding"
    return LocalModel(lambda: encoder.repository, worker=worker, context_size=512, sleeps=True)


async def post(model, route, body):
    endpoint = await model.endpoint()
    async with httpx.AsyncClient(timeout=60, trust_env=False) as client:
        headers = {"Authorization": f"Bearer {endpoint.api_key}"}
        return await client.post(endpoint.base_url + route, json=body, headers=headers)


def llama_cpp(path):
    params = llama_server.private_parameters(path, {"name": "tiny", "api_key": "key", "context_size": 512})
    params.embedding, params.fit_params = True, False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    return params


@pytest.mark.anyio
@pytest.mark.parametrize("encoder", encoders.BY_REPOSITORY.values(), ids=lambda one: one.pooling)
async def test_results_are_those_of_llama_cpp(home, encoder):
    import xllamacpp

    params, model = llama_cpp(write_tiny_model(home, encoder)), model_of(encoder)
    if encoder.pooling == "RANK":
        params.pooling_type = xllamacpp.llama_pooling_type.LLAMA_POOLING_TYPE_RANK
        route, listed, field = "/rerank", "results", "relevance_score"
        body, too_long = ({"query": "ab", "documents": texts} for texts in (TEXTS, ["a " * 511]))
        theirs = llama_server.start(params).handle_rerank(body)
    else:
        route, listed, field = "/embeddings", "data", "embedding"
        body, too_long = {"input": TEXTS}, {"input": ["a " * 511]}
        theirs = llama_server.start(params).handle_embeddings(body)
    try:
        ours = (await post(model, route, body)).json()
        assert (await post(model, route, too_long)).status_code == 400
    finally:
        await model.close()
    expected = [item[field] for item in sorted(theirs[listed], key=lambda item: item["index"])]
    np.testing.assert_allclose([item[field] for item in ours[listed]], expected, atol=0.02)
    assert ours["usage"]["prompt_tokens"] == theirs["usage"]["prompt_tokens"]


@pytest.mark.anyio
async def test_a_model_file_that_is_cut_short_is_named(home):
    path = write_tiny_model(home, encoders.GRANITE)
    whole = path.read_bytes()
    for size in (0, 300, len(whole) - 100):
        path.write_bytes(whole[:size])
        with pytest.raises(ProviderFailed) as failure:
            await model_of(encoders.GRANITE).endpoint()
        assert f"{path} could not be loaded" in failure.value.cause


@pytest.mark.anyio
async def test_granite_gives_the_tokens_that_stored_vectors_were_made_from():
    from huggingface_hub import constants

    path = cached(Path(constants.HF_ASSETS_CACHE), encoders.GRANITE)
    if not path.exists():
        model = model_of(encoders.GRANITE)
        await model.endpoint()
        await model.close()
    with path.open("rb") as file:
        tokenizer = Tokenizer(ModelFile(file).values)
    assert {text: tokenizer.single(text) for text in GRANITE_TOKENS} == GRANITE_TOKENS


async def until_asleep(model):
    while model.status.phase != "asleep":  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@pytest.mark.anyio
async def test_a_model_in_use_stays_awake_and_waking_is_not_part_of_a_questions_time(home, monkeypatch):
    write_tiny_model(home, encoders.GRANITE)
    monkeypatch.setattr(settings(), "local_idle_seconds", 0.05)
    chosen = embeddings.EmbeddingSettings(model_name=encoders.GRANITE.name)
    busy, model = model_of(encoders.GRANITE), chosen.local
    try:
        with busy.in_use():
            before = await busy.endpoint()
            await model.endpoint()
            await until_asleep(model)
            assert await busy.endpoint() == before

        # Python runs this file as it starts, so the next process takes longer than a question may.
        (home / "sitecustomize.py").write_text("import time\ntime.sleep(1.5)\n")
        monkeypatch.setenv("PYTHONPATH", str(home))
        monkeypatch.setattr(embeddings, "QUERY_SECONDS", 1.5)
        monkeypatch.setattr(settings(), "local_idle_seconds", 0)
        assert len(await embeddings.query_vectors(chosen, ["abc"])) == 1
        await until_asleep(busy)
    finally:
        await asyncio.gather(busy.close(), model.close(), upstream.close())


def test_an_idle_embedder_ends_its_process_and_wakes_to_search_and_index(home, new_server):
    write_tiny_model(home, encoders.GRANITE)
    server = new_server(AIVAX_EMBEDDING_URL="", AIVAX_LOCAL_IDLE_SECONDS=1)
    collection = data(server.api.post("/api/v1/collections", json={"collectionName": "Help"}))["collectionId"]

    def index(name):
        document = {"name": name, "contents": "abc cab"}
        data(server.api.put(f"/api/v1/collections/{collection}/documents", json=document))
        eventually(lambda: not data(server.api.get("/api/v1/settings/embeddings/status"))["queuedDocuments"])

    def has_slept(times):
        return server.output.count("is asleep") == times and not psutil.Process(server.process.pid).children()

    def found_by_meaning():
        query = {"collections": [collection], "terms": "ba", "minScore": 0}
        results = data(server.api.post("/api/v2/query", json=query))["results"]
        return {result["document"]["name"] for result in results}

    index("first")
    eventually(lambda: has_slept(1))
    assert found_by_meaning() == {"first"}
    eventually(lambda: has_slept(2))
    index("second")
    assert found_by_meaning() == {"first", "second"}
    assert "words alone" not in server.output
