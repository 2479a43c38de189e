"""Fuses a match by words with a match by meaning, into one score from 0 to 1.

Scores are fused rather than ranks, so that a minimum score means the same for every question. Either kind of
evidence only raises the score: a question in another language shares no word with its answer, and a product
code means nothing to an embedding model.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from aivax_app.store.search.word_match import WordMatch

Key = TypeVar("Key")

_WORDS_WEIGHT = 0.6
_EXACT_CODE = 0.9
_NEEDED_BACKGROUND = 0.7
_KEPT_AFTER_A_CHANGE = 0.8


class Scores(NamedTuple):
    final: float
    similarity: float | None
    text: float
    has_code: bool = False


def in_conversation(alone: Scores, with_background: Scores, *, is_needed: bool) -> Scores:
    """One passage's scores for a follow-up, and for that together with what came before it."""
    if is_needed:
        mixed = alone.final + _NEEDED_BACKGROUND * (with_background.final - alone.final)
        # Alone, such a question matches little. This keeps the order, and undoes that loss of score.
        final = 1 - (1 - mixed) ** (1 / _NEEDED_BACKGROUND)
    else:
        # A product, so that the old subject's passages fade unless they also match the new message.
        final = max((alone.final * with_background.final) ** 0.5, _KEPT_AFTER_A_CHANGE * alone.final)
    return (with_background if is_needed else alone)._replace(final=final)


def fuse(words: Mapping[Key, WordMatch], similarities: Mapping[Key, float]) -> dict[Key, Scores]:
    code_found = any(match.has_code for match in words.values())
    fused: dict[Key, Scores] = {}
    for key in words.keys() | similarities.keys():
        text, has_code = words.get(key, WordMatch(0, False))
        similarity = min(1.0, max(0.0, similarities[key])) if key in similarities else None
        # The square root maps a text score to the scale of similarities: half the words is a good match.
        final = text**0.5 if similarity is None else 1 - (1 - similarity) * (1 - _WORDS_WEIGHT * text)
        if has_code:
            final = _EXACT_CODE + (1 - _EXACT_CODE) * final
        elif code_found:
            final = min(final, _EXACT_CODE)
        fused[key] = Scores(final, similarity, text, has_code)
    return fused
