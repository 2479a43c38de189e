"""Converts a BERT or XLM-RoBERTa sentence encoder or cross-encoder to an 8-bit GGUF file, without torch."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from aivax_app.providers.local.worker import safetensors

FILES = ("config.json", "tokenizer.json", "model.safetensors")

_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(
    folder: Path, target: Path, on_progress: Callable[[int, int], None], pooling: str = "MEAN"
) -> None:
    """`pooling` is how the tokens become one result: `MEAN`, `CLS`, or `RANK` for a cross-encoder's score."""
    config, tokenizer = (json.loads((folder / name).read_bytes()) for name in FILES[:2])
    writer = gguf.GGUFWriter(target, "bert")
    # RoBERTa numbers its positions from after the padding token's id, and llama.cpp from zero.
    first_position = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
    _add_architecture(writer, config, first_position)
    writer.add_pooling_type(gguf.PoolingType[pooling])
    _add_tokenizer(writer, tokenizer, config["vocab_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    tensors = safetensors.index([folder / FILES[2]])
    for done, (name, tensor) in enumerate(tensors.items()):
        on_progress(done, len(tensors))
        if name.startswith("pooler.") or name.endswith("position_ids"):
            continue
        gguf_name = names.get_name(name.removeprefix("roberta."), try_suffixes=(".weight", ".bias")) or name
        values = safetensors.read_float32(tensor)
        if gguf_name.startswith("position"):
            values = values[first_position:]
        if values.ndim == 2 and not gguf_name.startswith(("position", "token_types", "cls")):
            # In slices, because quantising the vocabulary whole would take gigabytes.
            slices = np.array_split(values, len(values) // 4096 + 1)
            writer.add_tensor(gguf_name, np.vstack([gguf.quantize(s, _Q8) for s in slices]), raw_dtype=_Q8)
        else:
            writer.add_tensor(gguf_name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any], first_position: int) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"] - first_position)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], size: int) -> None:
    """XLM-RoBERTa's unigram tokenizer, which llama.cpp knows as "t5"."""
    kind = gguf.TokenType
    special = {"<s>": kind.CONTROL, "<pad>": kind.CONTROL, "</s>": kind.CONTROL, "<unk>": kind.UNKNOWN}
    rows = [
        (text, float(score), special.get(text, kind.NORMAL)) for text, score in tokenizer["model"]["vocab"]
    ]
    rows += [(f"[PAD{id_}]", -1e4, kind.UNUSED) for id_ in range(len(rows), size)]
    texts, scores, kinds = zip(*rows, strict=True)
    writer.add_tokenizer_model("t5")
    writer.add_token_list(list(texts))
    writer.add_token_scores(list(scores))
    writer.add_token_types(list(kinds))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    normalizer = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])[0]
    writer.add_precompiled_charsmap(base64.b64decode(normalizer["precompiled_charsmap"]))
    writer.add_bos_token_id(texts.index("<s>"))
    writer.add_eos_token_id(texts.index("</s>"))
    writer.add_sep_token_id(texts.index("</s>"))
    writer.add_unk_token_id(texts.index("<unk>"))
    writer.add_pad_token_id(texts.index("<pad>"))
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
    writer.add_add_sep_token(True)
