"""Cuts text into the terms of a full-text index, so that both databases agree on what a word is."""

import re
import unicodedata

import regex

from aivax_app.store.search.stems import Forms

MAX_INDEXED_CHARACTERS = 50_000
_MAX_TERM = 64

# Combining marks in Indic scripts and kana are part of the spelling, so they are kept.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f\u00ad]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_RUNS = regex.compile(rf"([{_UNSPACED}]+)|({_WORD}(?:[-_./]{_WORD})*)", regex.VERSION1)
# `_RUNS` for folded text that is all ASCII, which it reads several times faster.
_ASCII_RUNS = re.compile(r"()([a-z0-9]+(?:[-_./][a-z0-9]+)*)")
_JOINERS = regex.compile(r"[-_./]")
_DIGITS_OR_NOT = regex.compile(r"\d+|\D+")
_CODE = regex.compile(r"(?=.*\d)(?=.*\p{L}).{4,}|[\d-]{5,}")
_QUANTITY = regex.compile(r"[\d.]+(\p{L}{1,3}|-\p{L}+)")

# Stop words of English, Portuguese and Spanish, folded. A small collection is too small to reveal them.
_FILLER_WORDS = """
a about am an and any are as at be by can could did do does for from had has have how i if in is it its me
my of on or our please s should so t than that the their there they this to was we were what when where
which who why will with would you your ao aos com como da das de dos e ela ele em essa esse esta este eu foi
ha isso mais meu meus minha minhas na nas no nos o onde os ou para pela pelo pode por posso pra quais qual
quando quanto que quem se ser seu sua tem tenho um uma voce voces al con cual cuando cuanto del donde el en
es la las lo los mi puedo su un una y
"""
_FILLERS = frozenset(_FILLER_WORDS.split())


def fold(text: str) -> str:
    """The text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_PLAIN))


def terms(text: str, *, variants: bool = True) -> list[str]:
    """Words, and pairs of characters for scripts that have no spaces.

    The variants let `SKU-4471` and `sku4471` find each other, and one character find a longer run.
    """
    found: list[str] = []
    folded = fold(text[:MAX_INDEXED_CHARACTERS])[:MAX_INDEXED_CHARACTERS]
    for unspaced, joined in (_ASCII_RUNS if folded.isascii() else _RUNS).findall(folded):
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


def telling_terms(question: str) -> list[str]:
    """The question's terms without stop words, unless it has only those."""
    found = terms(question)
    return [term for term in found if term not in _FILLERS] or found


def is_filler(term: str) -> bool:
    return term in _FILLERS


def codes(text: str) -> list[str]:
    """The terms that name one thing exactly, such as `SKU-4471` or an order number, but not `10kg`."""
    runs = (joined for _, joined in _RUNS.findall(fold(text[:MAX_INDEXED_CHARACTERS])))
    found = (run for run in runs if _CODE.fullmatch(run) and not _QUANTITY.fullmatch(run))
    return [_JOINERS.sub("", run)[:_MAX_TERM] for run in found]


def stem(word: str) -> str | None:
    """What most of the word's forms begin with, or None if it has no others. `Forms` tells them exactly."""
    return min(Forms(word).beginnings, key=len, default=None)
