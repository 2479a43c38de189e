"""Cuts text into the terms of a full-text index, so that both databases agree on what a word is."""

import unicodedata

import regex

MAX_INDEXED_CHARACTERS = 50_000
_MAX_TERM = 64

# Marks in Indic scripts and in kana are part of the spelling, and stay.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f\u00ad]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_RUNS = regex.compile(rf"([{_UNSPACED}]+)|({_WORD}(?:[-_./]{_WORD})*)", regex.VERSION1)
_JOINERS = regex.compile(r"[-_./]")
_DIGITS_OR_NOT = regex.compile(r"\d+|\D+")


def fold(text: str) -> str:
    """Without case or accents."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_PLAIN))


def terms(text: str, *, variants: bool = True) -> list[str]:
    """Words, and pairs of characters for scripts that have no spaces.

    The variants let `SKU-4471` and `sku4471` find each other, and one character find a longer run.
    """
    found: list[str] = []
    for unspaced, joined in _RUNS.findall(fold(text[:MAX_INDEXED_CHARACTERS])[:MAX_INDEXED_CHARACTERS]):
        if unspaced:
            found += (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
            if variants or len(unspaced) == 1:
                found += unspaced
        elif joined.isalpha():
            found.append(joined)
        else:
            words = _JOINERS.split(joined)
            found += words
            if variants:
                parts = [part for word in words for part in _DIGITS_OR_NOT.findall(word)]
                known = set(words)
                found += (term for term in (*parts, "".join(words)) if term not in known)
    return [term[:_MAX_TERM] for term in found]
