"""Every kind of AIVAX_LOCAL_MODEL, good and bad, with a tiny random model on a loopback hub."""

import asyncio
import hashlib
import json
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import gguf
import httpx
import numpy as np
import pytest
import pytest_asyncio
from hypothesis import given, settings
from hypothesis import strategies as st

from aivax_app.core.errors import ProviderFailed
from aivax_app.providers.local import LocalModel
from aivax_app.providers.local.worker.source import choose_gguf

CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-5,
    "vocab_size": 260,
    "eos_token_id": 257,
}


def safetensors_file(tensors):
    header, data = {}, b""
    for name, values in tensors.items():
        span = [len(data), len(data) + values.nbytes]
        header[name] = {"dtype": "F16", "shape": values.shape, "data_offsets": span}
        data += values.tobytes()
    encoded = json.dumps(header).encode()
    return struct.pack("<Q", len(encoded)) + encoded + data


def tiny_repository(**config):
    random = np.random.default_rng(0)
    shapes = {"model.embed_tokens": (260, 64), "model.norm": (64,)}
    shapes |= {f"model.layers.0.{name}_layernorm": (64,) for name in ("input", "post_attention")}
    shapes |= {f"model.layers.0.self_attn.{name}_proj": (64, 64) for name in "qkvo"}
    shapes |= {f"model.layers.0.mlp.{name}_proj": (64, 64) for name in ("gate", "up", "down")}
    weights = [(f"{name}.weight", random.normal(size=shape).astype("<f2")) for name, shape in shapes.items()]
    shards = {"one.safetensors": dict(weights[:5]), "two.safetensors": dict(weights[5:])}
    documents = {
        "config.json": CONFIG | config,
        "model.safetensors.index.json": {"weight_map": {t: name for name in shards for t in shards[name]}},
        "tokenizer_config.json": {"chat_template": "{% for m in messages %}[{{ m.content }}]{% endfor %}"},
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "added_tokens": [{"id": 257, "content": "<end>", "special": True}],
            "model": {
                "vocab": {text: byte for byte, text in gguf.vocab.bytes_to_unicode().items()} | {"ab": 256},
                "merges": ["a b"],
            },
        },
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {name: safetensors_file(tensors) for name, tensors in shards.items()}


class Hub(ThreadingHTTPServer):
    """Serves `files` as the repository acme/tiny."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.files = tiny_repository()
        self.claimed_sizes = {}
        self.refusal = None
        self.downloads = []
        self.stall_on = None
        self.stalled, self.released = threading.Event(), threading.Event()


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        commit = hashlib.sha1(b"".join(hub.files.values())).hexdigest()
        if hub.refusal:
            return self.reply(hub.refusal[0], b"{}", {"X-Error-Code": hub.refusal[1]})
        if path == "/api/models/acme/tiny":
            return self.reply(200, json.dumps({"id": "acme/tiny", "sha": commit}).encode())
        if path == "/api/models/acme/tiny/tree/main":
            sizes = {name: len(data) for name, data in hub.files.items()} | hub.claimed_sizes
            tree = [{"type": "file", "path": name, "size": size, "oid": "0"} for name, size in sizes.items()]
            return self.reply(200, json.dumps(tree).encode())
        name = path.removeprefix(f"/acme/tiny/resolve/{commit}/")
        if name not in hub.files:
            return self.reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        if self.command == "GET":
            hub.downloads.append(name)
            if name == hub.stall_on:
                hub.stalled.set()
                return hub.released.wait()
        data = hub.files[name]
        return self.reply(200, data, {"X-Repo-Commit": commit, "ETag": hashlib.sha256(data).hexdigest()})

    do_HEAD = do_GET  # noqa: N815

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield hub
        hub.released.set()
        hub.shutdown()


@pytest_asyncio.fixture
async def model_from(hub):
    models = []

    def make(source="acme/tiny"):
        models.append(LocalModel(lambda: str(source)))
        return models[-1]

    yield make
    for model in models:
        await model.close()


async def failure_of(model):
    with pytest.raises(ProviderFailed) as failure:
        await model.endpoint()
    assert model.status.phase == "failed"
    assert model.status.error in failure.value.cause
    return failure.value.cause


def large_files(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".gguf", ".safetensors", ".incomplete")]


@pytest.mark.asyncio
async def test_two_installations_share_one_conversion_of_a_sharded_model(hub, model_from, tmp_path):
    first, second = model_from(), model_from("https://huggingface.co/acme/tiny/")
    endpoint, _ = await asyncio.gather(first.endpoint(), second.endpoint())

    assert sorted(hub.downloads) == sorted(hub.files)
    assert [path.name for path in large_files(tmp_path)] == ["tiny-Q8_0.gguf"]
    assert first.context_size == 512
    async with httpx.AsyncClient(
        headers={"Authorization": f"Bearer {endpoint.api_key}"}, timeout=60
    ) as client:
        body = {"messages": [{"role": "user", "content": "its own template"}]}
        reply = await client.post(endpoint.base_url.replace("/v1", "/apply-template"), json=body)
    assert reply.json() == {"prompt": "[its own template]"}


@pytest.mark.asyncio
async def test_interrupted_download_keeps_finished_files(hub, model_from, tmp_path):
    hub.stall_on = "two.safetensors"
    model = model_from()
    model.start()
    assert await asyncio.to_thread(hub.stalled.wait, 100)
    await model.close()

    hub.stall_on = None
    await model.endpoint()

    assert [name for name in hub.downloads if name.endswith(".safetensors")] == [
        "one.safetensors",
        "two.safetensors",
        "two.safetensors",
    ]
    assert [path.name for path in large_files(tmp_path)] == ["tiny-Q8_0.gguf"]


@pytest.mark.asyncio
async def test_gguf_from_a_path_or_a_repository(hub, model_from, tmp_path):
    await model_from().endpoint()
    large_files(tmp_path)[0].unlink()
    await model_from().endpoint()  # A deleted model is fetched again.
    converted = large_files(tmp_path)[0].read_bytes()
    path = tmp_path / "my models" / "café.gguf"
    path.parent.mkdir()
    path.write_bytes(converted)
    assert (await model_from(f" {path} ").endpoint()).model == "café"

    hub.files = {"tiny-Q4_K_M.gguf": b"other", "big/tiny-Q8_0.gguf": converted}
    hub.downloads.clear()
    assert (await model_from("acme/tiny:big/tiny-Q8_0.gguf").endpoint()).model == "tiny-Q8_0"
    assert hub.downloads == ["big/tiny-Q8_0.gguf"]
    assert "has big/tiny-Q8_0.gguf, tiny-Q4_K_M.gguf" in await failure_of(model_from("acme/tiny:typo.gguf"))

    path.write_bytes(converted[:-5000])
    cause = await failure_of(model_from(path))
    assert f"{path} could not be loaded" in cause
    assert "corrupted or incomplete" in cause


@pytest.mark.asyncio
async def test_bad_paths(model_from, tmp_path):
    assert "There is no file" in await failure_of(model_from("models/missing.gguf"))
    (tmp_path / "page.gguf").write_text("<html>Sign in</html>")
    assert "page.gguf is not a GGUF file" in await failure_of(model_from(tmp_path / "page.gguf"))


@pytest.mark.asyncio
async def test_hub_refusals_are_explained_and_the_next_call_tries_again(hub, model_from):
    model = model_from()
    for refusal, advice in {
        (404, "RepoNotFound"): "There is no repository acme/tiny",
        (403, "GatedRepo"): "acme/tiny is gated",
        (403, ""): "answered HTTP 403",
    }.items():
        hub.refusal = refusal
        assert advice in await failure_of(model)

    hub.refusal = None
    assert (await model.endpoint()).model == "tiny"


@pytest.mark.asyncio
async def test_no_network(model_from, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        assert "Check the network, or copy a GGUF file" in await failure_of(model_from())


@pytest.mark.asyncio
@pytest.mark.parametrize(
    ("config", "kept"),
    [
        ({"model_type": "granite", "logits_scaling": 8.0}, {"granite.logit_scale": 8.0}),
        ({"model_type": "smollm3"}, {"general.architecture": "smollm3"}),
    ],
)
async def test_llamas_relatives_are_converted_as_themselves(hub, model_from, tmp_path, config, kept):
    hub.files = tiny_repository(**config)
    await model_from().endpoint()
    [path] = large_files(tmp_path)
    fields = gguf.GGUFReader(path).fields
    assert {name: fields[name].contents() for name in kept} == kept


@pytest.mark.asyncio
async def test_hopeless_models_are_refused_before_their_weights_are_downloaded(hub, model_from):
    hub.claimed_sizes = {"one.safetensors": 10**17}
    assert "The disk is too full" in await failure_of(model_from())

    hub.files = tiny_repository(model_type="bert")
    hub.claimed_sizes = {}
    assert "its architecture is bert" in await failure_of(model_from())
    assert not [name for name in hub.downloads if name.endswith(".safetensors")]


@pytest.mark.asyncio
async def test_damaged_weights_leave_nothing_behind(hub, model_from, tmp_path):
    hub.files["two.safetensors"] = hub.files["two.safetensors"][:-100]
    assert "The weights of acme/tiny are damaged" in await failure_of(model_from())
    assert large_files(tmp_path) == []


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.permutations(["m-f16.gguf", "m-Q2_K.gguf", "m-Q4_0.gguf", "mmproj-Q4_K_M.gguf", "README.md"]))
def test_choice_of_quantisation_ignores_order_and_size(others):
    parts = ["m-Q4_K_M-00001-of-00002.gguf", "m-Q4_K_M-00002-of-00002.gguf"]
    sizes = {name: size for size, name in enumerate(others)}

    assert choose_gguf(sizes | dict.fromkeys(reversed(parts), 99), None) == parts
    assert choose_gguf(sizes | {"m-q8_0.gguf": 99}, None) == ["m-q8_0.gguf"]
