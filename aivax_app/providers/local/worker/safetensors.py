"""Weights from safetensors files as numpy arrays, one at a time. numpy itself has no bfloat16."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal

from aivax_app.providers.local.worker.parent import ModelError

_FLOATS = {"F32": "<f4", "F16": "<f2"}


def index(files: Iterable[Path]) -> dict[str, LocalTensor]:
    """The tensors of all shards by name. Nothing is read but the headers."""
    return {name: tensor for file in files for name, tensor in SafetensorsLocal(file).tensors.items()}


def read_float32(tensor: LocalTensor) -> np.ndarray:
    raw = np.asarray(tensor.mmap_bytes())
    if tensor.dtype == "BF16":
        # A bfloat16 is the upper half of a float32.
        values = np.left_shift(raw.view("<u2"), 16, dtype=np.uint32).view(np.float32)
    elif tensor.dtype in _FLOATS:
        values = raw.view(_FLOATS[tensor.dtype]).astype(np.float32)
    else:
        raise ModelError(
            f"Weights of type {tensor.dtype} cannot be converted. Use a GGUF build of the model."
        )
    return values.reshape(tensor.shape)
