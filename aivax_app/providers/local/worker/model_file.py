"""Reads the GGUF file that `bert.py` wrote.

The `gguf` package's reader makes arrays for each of the 250,000 tokens, which takes too long for a model
that a search may be waiting for. The format: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
"""

import math
import os
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

_NUMBERS = {0: "u1", 4: "<u4", 5: "<i4", 6: "<f4", 7: "?"}
_STRING, _ARRAY = 8, 9
_ALIGNMENT = 32
_FLOAT = np.dtype("<f4")
_Q8_WEIGHTS = 32
_Q8_BLOCK = np.dtype([("scale", "<f2"), ("weights", "i1", _Q8_WEIGHTS)])
_TENSOR_TYPES = {0: _FLOAT, 8: _Q8_BLOCK}


class _Tensor(NamedTuple):
    shape: tuple[int, ...]
    stored_as: np.dtype
    offset: int

    @property
    def row_bytes(self) -> int:
        return self.shape[-1] // (_Q8_WEIGHTS if self.stored_as == _Q8_BLOCK else 1) * self.stored_as.itemsize

    @property
    def size(self) -> int:
        return math.prod(self.shape[:-1]) * self.row_bytes


class ModelFile:
    """Raises `ValueError` or `KeyError` if the file is damaged. Not for two threads at once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        if file.read(8) != b"GGUF\x03\0\0\0":
            raise ValueError("It is not a GGUF file.")
        tensor_count, value_count = self._integer(8), self._integer(8)
        self.values = {self._string(): self._value(self._integer(4)) for _ in range(value_count)}
        self.tensors = {self._string(): self._tensor() for _ in range(tensor_count)}
        self._start = file.tell() + -file.tell() % _ALIGNMENT
        if self._start + max(one.offset + one.size for one in self.tensors.values()) > file.seek(
            0, os.SEEK_END
        ):
            raise ValueError("It is cut short.")

    def whole(self, name: str) -> np.ndarray:
        tensor = self.tensors[name]
        return _floats(self._data(tensor.offset, tensor.size), tensor.stored_as).reshape(tensor.shape)

    def rows(self, name: str, numbers: Sequence[int]) -> np.ndarray:
        """Reads only these rows, so that a large table stays on disk."""
        tensor = self.tensors[name]
        size = tensor.row_bytes
        raw = b"".join(self._data(tensor.offset + number * size, size) for number in numbers)
        return _floats(raw, tensor.stored_as).reshape(len(numbers), -1)

    def _data(self, offset: int, size: int) -> bytes:
        self._file.seek(self._start + offset)
        return self._file.read(size)

    def _integer(self, size: int) -> int:
        if len(raw := self._file.read(size)) < size:
            raise ValueError("It is cut short.")
        return int.from_bytes(raw, "little")

    def _string(self) -> str:
        return self._file.read(self._integer(8)).decode()

    def _numbers(self, kind: int, count: int) -> np.ndarray:
        stored_as = np.dtype(_NUMBERS[kind])
        return np.frombuffer(self._file.read(count * stored_as.itemsize), stored_as, count)

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._numbers(kind, 1).item()
        kind, count = self._integer(4), self._integer(8)
        return [self._string() for _ in range(count)] if kind == _STRING else self._numbers(kind, count)

    def _tensor(self) -> _Tensor:
        innermost_first = [self._integer(8) for _ in range(self._integer(4))]
        return _Tensor(tuple(reversed(innermost_first)), _TENSOR_TYPES[self._integer(4)], self._integer(8))


def _floats(raw: bytes, stored_as: np.dtype) -> np.ndarray:
    stored = np.frombuffer(raw, stored_as)
    return stored if stored_as == _FLOAT else stored["weights"] * stored["scale"].astype(_FLOAT)[:, None]
