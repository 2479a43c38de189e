"""Runs a BERT sentence encoder or cross-encoder with numpy.

llama.cpp runs the same file, but at each token of a text it reserves a score for every word of the
vocabulary, which an encoder never uses: 1 MB a token for these models.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from aivax_app.providers.local.worker.model_file import ModelFile

Tokens = Sequence[int]

# Most of the file. A text needs only one row of it for each token.
_TOKEN_TABLE = "token_embd.weight"
_MEAN_POOLING = 1


class Encoder:
    """Texts given together share one pass over the weights, which is most of a short text's time."""

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        # Transposed, since BLAS multiplies a few rows by them faster that way.
        self._weights = {name: file.whole(name).T.copy() for name in file.tensors if name != _TOKEN_TABLE}
        self._layers: int = file.values["bert.block_count"]
        self._heads: int = file.values["bert.attention.head_count"]
        self._epsilon: float = file.values["bert.attention.layer_norm_epsilon"]
        self._takes_mean: bool = file.values["bert.pooling_type"] == _MEAN_POOLING

    def vectors(self, texts: Sequence[Tokens]) -> list[list[float]]:
        pooled = self._pooled(texts)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).tolist()

    def scores(self, pairs: Sequence[Tokens]) -> list[float]:
        """A cross-encoder's logits."""
        return self._linear("cls.output", np.tanh(self._linear("cls", self._pooled(pairs)))).ravel().tolist()

    def _pooled(self, texts: Sequence[Tokens]) -> np.ndarray:
        starts = [0, *accumulate(map(len, texts[:-1]))]
        states = self._file.rows(_TOKEN_TABLE, list(chain(*texts))) + self._weights["token_types.weight"].T[0]
        states += np.vstack([self._weights["position_embd.weight"].T[: len(text)] for text in texts])
        states = self._norm("token_embd_norm", states)
        for layer in range(self._layers - 1):
            states = self._layer(f"blk.{layer}", states, starts)
        states = self._layer(f"blk.{self._layers - 1}", states, starts, only_firsts=not self._takes_mean)
        if not self._takes_mean:
            return states
        return np.vstack([text.mean(axis=0) for text in np.split(states, starts[1:])])

    def _layer(
        self, name: str, states: np.ndarray, starts: list[int], *, only_firsts: bool = False
    ) -> np.ndarray:
        """The next state of each token, or only of each text's first token."""
        keys, values = (np.split(self._linear(f"{name}.attn_{part}", states), starts[1:]) for part in "kv")
        if only_firsts:
            states, starts = states[starts], list(range(len(starts)))
        queries = np.split(self._linear(f"{name}.attn_q", states), starts[1:])
        attended = np.vstack([self._attention(*text) for text in zip(queries, keys, values, strict=True)])
        states = self._norm(
            f"{name}.attn_output_norm", states + self._linear(f"{name}.attn_output", attended)
        )
        fed = self._linear(f"{name}.ffn_down", _gelu(self._linear(f"{name}.ffn_up", states)))
        return self._norm(f"{name}.layer_output_norm", states + fed)

    def _attention(self, queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        queries, keys, values = (
            one.reshape(len(one), self._heads, -1).swapaxes(0, 1) for one in (queries, keys, values)
        )
        shares = (queries / math.sqrt(queries.shape[2])) @ keys.swapaxes(1, 2)
        shares -= shares.max(axis=2, keepdims=True)
        # Far lower values would give subnormal numbers, which are many times slower to multiply.
        np.exp(np.maximum(shares, -60, out=shares), out=shares)
        by_head = shares @ values / shares.sum(axis=2, keepdims=True)
        return by_head.swapaxes(0, 1).reshape(queries.shape[1], -1)

    def _linear(self, name: str, states: np.ndarray) -> np.ndarray:
        return states @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _norm(self, name: str, states: np.ndarray) -> np.ndarray:
        centred = states - states.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + self._epsilon)
        return centred * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: np.ndarray) -> np.ndarray:
    """The tanh approximation, as in llama.cpp."""
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))
