"""Converts a model of the Llama family from Hugging Face's layout to an 8-bit GGUF file, without torch."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import gguf
import numpy as np

from aivax_app.providers.local.worker import safetensors
from aivax_app.providers.local.worker.parent import ModelError

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
OPTIONAL_FILES = ("chat_template.jinja",)

# llama.cpp knows each way of splitting text by a name. Keys are the steps in tokenizer.json.
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
# A "Split" step is known by its pattern. This is Llama 3's, which SmolLM3 shares.
_LLAMA_3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# All have Llama's tensors. Granite scales four of its values, and SmolLM3 skips RoPE in every fourth layer.
_ARCHITECTURES = ("llama", "granite", "smollm3")


def refuse(reason: str) -> NoReturn:
    raise ModelError(
        f"It cannot be converted: {reason}. Set AIVAX_LOCAL_MODEL to a repository that holds GGUF files of "
        "this model (their names usually end in -GGUF), or to the path of such a file."
    )


def read_config(path: Path) -> dict[str, Any]:
    """The model's settings, if the converter can honour all of them."""
    config = json.loads(path.read_bytes())
    # Transformers 5 moved the RoPE settings into one object.
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if (architecture := config.get("model_type")) not in _ARCHITECTURES:
        refuse(f"its architecture is {architecture}, and only {', '.join(_ARCHITECTURES)} are supported")
    if architecture == "smollm3" and config.get("no_rope_layer_interval", 4) != 4:
        refuse("llama.cpp runs SmolLM3 only with a no_rope_layer_interval of 4")
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        refuse("it uses RoPE scaling")
    if "quantization_config" in config:
        refuse("its weights are already quantised for another runtime")
    heads = config["num_attention_heads"]
    defaults = {
        "num_key_value_heads": heads,
        "head_dim": config["hidden_size"] // heads,
        "rope_theta": rope.get("rope_theta", 10_000),
    }
    return defaults | {key: value for key, value in config.items() if value is not None}


class Converter:
    """Needs only the small files in `folder`, to refuse an unsupported model before downloading weights."""

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._folder = folder
        self._config = config
        self._tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
        name = _pre_tokenizer(self._tokenizer.get("pre_tokenizer") or {})
        if self._tokenizer["model"].get("type", "BPE") != "BPE" or name is None:
            refuse("its tokenizer is not of the SmolLM, Llama 3 or GPT-2 kind")
        self._pre_tokenizer = name

    def write(self, shards: Sequence[Path], target: Path, on_progress: Callable[[int, int], None]) -> None:
        """Holds one tensor in memory at a time."""
        tensors = {
            name: tensor
            for name, tensor in safetensors.index(shards).items()
            if not name.endswith("rotary_emb.inv_freq")  # Older checkpoints store this derived table.
        }
        writer = gguf.GGUFWriter(target, self._config["model_type"])
        self._add_architecture(writer)
        self._add_tokenizer(writer)
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        for name, tensor in tensors.items():
            gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if gguf_name is None:
                refuse(f"its tensor {name} is not part of the llama architecture")
            storage = _storage(tensor.shape)
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, storage))
            writer.add_tensor_info(gguf_name, tensor.shape, np.dtype(np.float32), size, raw_dtype=storage)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        done, total = 0, sum(tensor.data_range.size for tensor in tensors.values())
        for name, tensor in tensors.items():
            on_progress(done, total)
            values = self._reorder(name, safetensors.read_float32(tensor))
            writer.write_tensor_data(gguf.quantize(values, _storage(tensor.shape)))
            done += tensor.data_range.size
        writer.close()
        on_progress(total, total)

    def _add_architecture(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_key_length(config["head_dim"])
        writer.add_value_length(config["head_dim"])
        writer.add_rope_dimension_count(config["head_dim"])
        writer.add_rope_freq_base(config["rope_theta"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        if config["model_type"] == "granite":
            writer.add_attention_scale(config.get("attention_multiplier", 1.0))
            writer.add_embedding_scale(config.get("embedding_multiplier", 1.0))
            writer.add_residual_scale(config.get("residual_multiplier", 1.0))
            writer.add_logit_scale(config.get("logits_scaling", 1.0))

    def _add_tokenizer(self, writer: gguf.GGUFWriter) -> None:
        kind = gguf.TokenType
        tokens = {id_: (text, kind.NORMAL) for text, id_ in self._tokenizer["model"]["vocab"].items()}
        for added in self._tokenizer.get("added_tokens", []):
            tokens[added["id"]] = (added["content"], kind.CONTROL if added["special"] else kind.USER_DEFINED)
        # The embedding table may have more rows than there are tokens.
        rows = [tokens.get(id_, (f"[PAD{id_}]", kind.UNUSED)) for id_ in range(self._config["vocab_size"])]
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self._pre_tokenizer)
        writer.add_token_list([text for text, _ in rows])
        writer.add_token_types([token_type for _, token_type in rows])
        gguf.SpecialVocab(self._folder, load_merges=True, n_vocab=len(rows)).add_to_gguf(writer, quiet=True)

    def _reorder(self, name: str, values: np.ndarray) -> np.ndarray:
        """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
        if ".q_proj." not in name and ".k_proj." not in name:
            return values
        rows = np.arange(len(values)).reshape(-1, 2, self._config["head_dim"] // 2)
        return values[rows.transpose(0, 2, 1).ravel()]


def _pre_tokenizer(splitter: dict[str, Any]) -> str | None:
    steps = splitter.get("pretokenizers", [splitter])
    kinds = tuple(step.get("type") for step in steps)
    if kinds == ("Split", "ByteLevel") and steps[0].get("pattern") == {"Regex": _LLAMA_3_PATTERN}:
        # The name "llama-bpe" has the same pattern, but would also put a start token before every prompt.
        return "smaug-bpe"
    return _PRE_TOKENIZERS.get(kinds)


def _storage(shape: Sequence[int]) -> gguf.GGMLQuantizationType:
    block_size, _ = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType.Q8_0]
    quantisable = len(shape) == 2 and shape[-1] % block_size == 0
    return gguf.GGMLQuantizationType.Q8_0 if quantisable else gguf.GGMLQuantizationType.F32
