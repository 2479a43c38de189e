"""From the value of `AIVAX_TRANSCRIPTION_MODEL` to a CTranslate2 folder on this machine.

CTranslate2's own converter needs torch, so OpenAI's safetensors are put into its model spec here.
"""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from aivax_app.providers.local.worker import safetensors
from aivax_app.providers.local.worker.cache import prepared, require_space
from aivax_app.providers.local.worker.hub import Repository
from aivax_app.providers.local.worker.parent import ModelError, Parent

_CONVERTED = "model.bin"
_SHARED = ["tokenizer.json", "preprocessor_config.json"]
_ORIGINAL = ["config.json", "generation_config.json", "model.safetensors", *_SHARED]
_TIMESTAMP_STEP_SECONDS = 0.02
_ADVICE = (
    "AIVAX_TRANSCRIPTION_MODEL takes a Hugging Face repository such as openai/whisper-small, "
    "or a folder with a faster-whisper model."
)


def resolve(source: str, parent: Parent) -> Path:
    folder = Path(source).expanduser()
    if (folder / _CONVERTED).is_file():
        return folder
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise ModelError(f"There is no {folder / _CONVERTED}. {_ADVICE}")
    return prepared(source, parent, partial(_build, source, parent))


def _build(repo_id: str, parent: Parent, downloads: Path, output: Path) -> None:
    parent.progress("downloading")
    repo = Repository(repo_id, downloads, "AIVAX_TRANSCRIPTION_MODEL")
    if _CONVERTED in repo.sizes:
        kept = [name for name in repo.sizes if re.fullmatch(r"\w+\.(bin|json|txt)", name)]
        require_space(output, repo.missing_size(kept))
        repo.fetch_all(kept, parent)
    elif missing := [name for name in _ORIGINAL if name not in repo.sizes]:
        raise ModelError(f"{repo_id} has no {', '.join(missing)}. {_ADVICE}")
    else:
        kept = _SHARED
        require_space(output, repo.missing_size(_ORIGINAL) + repo.size(_ORIGINAL) // 2)
        repo.fetch_all(_ORIGINAL, parent)
        parent.progress("converting")
        _convert(downloads, output)
    for name in kept:
        (downloads / name).rename(output / name)


def _convert(original: Path, output: Path) -> None:
    config = json.loads((original / "config.json").read_bytes())
    generation = json.loads((original / "generation_config.json").read_bytes())
    spec: Any = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _Weights(original / "model.safetensors").fill(spec)
    spec.register_vocabulary(_vocabulary(original / "tokenizer.json", config["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(output))


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    """Older tokenizers leave out the timestamps, which come last."""
    ids = Tokenizer.from_file(str(tokenizer)).get_vocab()
    timestamps = (f"<|{step * _TIMESTAMP_STEP_SECONDS:.2f}|>" for step in range(size - len(ids)))
    return [*sorted(ids, key=ids.__getitem__), *timestamps]


class _Weights:
    def __init__(self, file: Path) -> None:
        self._tensors = safetensors.index([file])

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        embeddings = self._read("decoder.embed_tokens.weight")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
        for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            stack.position_encodings.encodings = self._read(f"{name}.embed_positions.weight")
            self._norm(stack.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(stack.layer):
                prefix = f"{name}.layers.{number}"
                self._attention(layer.self_attention, f"{prefix}.self_attn", "q k v", "out")
                if name == "decoder":
                    self._attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v", "out")
                self._linear(layer.ffn.linear_0, f"{prefix}.fc1")
                self._linear(layer.ffn.linear_1, f"{prefix}.fc2")
                self._norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")

    def _attention(self, spec: Any, name: str, *fused: str) -> None:
        """Each of `fused` lists the projections that CTranslate2 keeps as one matrix."""
        for linear, projections in zip(spec.linear, fused, strict=True):
            self._linear(linear, *(f"{name}.{projection}_proj" for projection in projections.split()))
        self._norm(spec.layer_norm, f"{name}_layer_norm")

    def _linear(self, spec: Any, *names: str) -> None:
        weights = [self._read(f"{name}.weight") for name in names]
        # Whisper's key projections have no bias.
        biases = [
            np.zeros(len(weight), np.float32) if name.endswith("k_proj") else self._read(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> np.ndarray:
        return safetensors.read_float32(self._tensors[f"model.{name}"])
