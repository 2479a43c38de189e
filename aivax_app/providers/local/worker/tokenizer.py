"""XLM-RoBERTa's unigram tokenizer, which all three search models use.

Stored vectors were made from llama.cpp's tokens, so this must give exactly the same ones. The
sentencepiece package would add 55 MB to the process, and a second to a start that a search may wait for.
"""

import math
import re
from typing import Any

_WORD_START = "▁"
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_UNKNOWN_PENALTY = 10


class Tokenizer:
    def __init__(self, values: dict[str, Any]) -> None:
        """`values` is a GGUF file's metadata."""
        pieces: list[str] = values["tokenizer.ggml.tokens"]
        scores, kinds = values["tokenizer.ggml.scores"], values["tokenizer.ggml.token_type"]
        self._first: int = values["tokenizer.ggml.bos_token_id"]
        self._last: int = values["tokenizer.ggml.eos_token_id"]
        self._unknown: int = values["tokenizer.ggml.unknown_token_id"]
        self._ids = {piece: id_ for id_, piece in enumerate(pieces)}
        special = ((kinds == _UNKNOWN) | (kinds == _CONTROL)).nonzero()[0]
        self._special = {pieces[id_]: self._ids.pop(pieces[id_]) for id_ in special}
        self._special_pattern = re.compile(f"({'|'.join(map(re.escape, self._special))})")
        self._scores = scores.data
        self._unknown_score = float(scores[kinds == _NORMAL].min()) - _UNKNOWN_PENALTY
        self._longest = max(map(len, pieces))
        self._normaliser = _Normaliser(values["tokenizer.ggml.precompiled_charsmap"].tobytes())

    def single(self, text: str) -> list[int]:
        """A special token's name in the text, such as `</s>`, is read as that token."""
        tokens = [self._first]
        for part in self._special_pattern.split(text):
            tokens += [self._special[part]] if part in self._special else self._tokens(part)
        return [*tokens, self._last]

    def pair(self, question: str, passage: str) -> list[int]:
        return [
            self._first,
            *self._tokens(question),
            self._last,
            self._last,
            *self._tokens(passage),
            self._last,
        ]

    def _tokens(self, text: str) -> list[int]:
        """The split into pieces whose scores have the highest sum, by Viterbi's algorithm."""
        text = "".join(_WORD_START + word for word in self._normaliser.apply(text).split(" ") if word)
        # For each length of prefix: its best score, and the start and id of its last piece.
        best = [(0.0, 0, 0)] + [(-math.inf, 0, 0)] * len(text)
        for start in range(len(text)):
            for end in range(start + 1, min(len(text), start + self._longest) + 1):
                if (id_ := self._ids.get(text[start:end])) is not None:
                    score = best[start][0] + self._scores[id_]
                elif end == start + 1:
                    id_, score = self._unknown, best[start][0] + self._unknown_score
                else:
                    continue
                if score > best[end][0]:
                    best[end] = (score, start, id_)
        backwards: list[int] = []
        end = len(text)
        while end:
            _, end, id_ = best[end]
            if id_ != self._unknown or backwards[-1:] != [id_]:  # A run of unknown characters is one token.
                backwards.append(id_)
        return backwards[::-1]


class _Normaliser:
    """SentencePiece's character map: a darts-clone trie of UTF-8 sequences, then their replacements."""

    def __init__(self, charsmap: bytes) -> None:
        trie_end = 4 + int.from_bytes(charsmap[:4], "little")
        self._trie = memoryview(charsmap[4:trie_end]).cast("I")
        self._replacements = charsmap[trie_end:]

    def apply(self, text: str) -> str:
        given, result, at = text.encode(), bytearray(), 0
        while at < len(given):
            replacement, at = self._longest_match(given, at)
            result += replacement
        return result.decode()

    def _longest_match(self, given: bytes, start: int) -> tuple[bytes, int]:
        """The replacement and where its match ends, or one unchanged byte."""
        found, node = (given[start : start + 1], start + 1), _offset(self._trie[0])
        for at in range(start, len(given)):
            node ^= given[at]
            unit = self._trie[node]
            if not given[at] or unit & 0x800000FF != given[at]:
                break
            node ^= _offset(unit)
            if unit & 0x100:  # A sequence ends here.
                first = self._trie[node] & 0x7FFFFFFF
                found = self._replacements[first : self._replacements.index(0, first)], at + 1
        return found


def _offset(unit: int) -> int:
    return (unit >> 10) << ((unit & 0x200) >> 6)
