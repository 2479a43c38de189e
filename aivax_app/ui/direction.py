"""Guesses the direction of mixed text. Browsers go by the first letter, often a Latin product name."""

import re

# Hebrew, Arabic and their neighbours, with their presentation forms.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD = re.compile(r"[^\W\d_]\S*")
# The share of right-to-left words that decides. It is below half, as Arabic often has Latin names.
_ENOUGH, _TOO_FEW = 0.4, 0.2


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def direction_of(text: str) -> str:
    """Gives "rtl" or "ltr" by the share of words, or "" where the first letter is as good a guess."""
    if not has_right_to_left(text) or not (words := _WORD.findall(text)):
        return ""
    share = sum(bool(_RIGHT_TO_LEFT.match(word)) for word in words) / len(words)
    return "rtl" if share >= _ENOUGH else "ltr" if share < _TOO_FEW else ""
