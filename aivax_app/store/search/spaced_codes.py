"""Codes that are written in groups, such as `471 300 08 02` or `AB 1234`.

A run of groups is also indexed as one term, so it is found however it is spaced, and only in its order. Where
a code starts and ends in a run is not known, so every stretch of the run is a term.
"""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from aivax_app.store.search.search_terms import MAX_INDEXED_CHARACTERS, codes, fold

_MOST_GROUPS = 8
_MOST_TERMS = 300
_LONGEST = 40
_MOST_LETTERS = 4

_GROUP = regex.compile(r"[\p{Latin}\p{Cyrillic}\d]+(?:[-_./][\p{Latin}\p{Cyrillic}\d]+)*")
_GAP = regex.compile(r" {1,2}| ?[\p{Pd}/] ?")
_JOINERS = regex.compile(r"[-_./]")
_DIGIT = regex.compile(r"\d")
_AMOUNT = regex.compile(r"\d+\.\d\d?")
_DOTTED = regex.compile(r"\d+([-_./]\d+){2,}")


class Stretch(NamedTuple):
    term: str
    is_whole: bool
    """No group with a digit was cut off at either end."""


def in_entry(text: str) -> list[str]:
    """In an entry, only capitals make a group of letters: `AB 1234` is a code, and `in 2019` is not."""
    return list(dict.fromkeys(one.term for one in _stretches(text, any_case=False)))[:_MOST_TERMS]


def in_question(text: str) -> list[Stretch]:
    """What may be a code, longest first. People type in any case, so the index must confirm each."""
    return sorted(dict.fromkeys(_stretches(text, any_case=True)), key=lambda one: -len(one.term))


def _stretches(text: str, *, any_case: bool) -> Iterator[Stretch]:
    text = unicodedata.normalize("NFKC", text[:MAX_INDEXED_CHARACTERS])
    for run in _runs(text, any_case) if _DIGIT.search(text) else ():
        bare = [_JOINERS.sub("", fold(group)) for group in run]
        numbered = [False, *(bool(_DIGIT.search(group)) for group in run), False]
        for start, group in enumerate(run):
            shortest = 1 if _DOTTED.fullmatch(group) else 2
            for end in range(start + shortest, min(len(run), start + _MOST_GROUPS) + 1):
                term = "".join(bare[start:end])
                if len(term) <= _LONGEST and any(numbered[start + 1 : end + 1]) and codes(term):
                    yield Stretch(term, not (numbered[start] or numbered[end + 1]))


def _runs(text: str, any_case: bool) -> Iterator[list[str]]:
    run: list[str] = []
    end = 0
    for match in _GROUP.finditer(text):
        group = match[0]
        if _DIGIT.search(group):
            belongs = not _AMOUNT.fullmatch(group)
        else:
            belongs = (any_case or group.isupper()) and max(map(len, _JOINERS.split(group))) <= _MOST_LETTERS
        if run and not (belongs and _GAP.fullmatch(text, end, match.start())):
            yield run
            run = []
        if belongs:
            run.append(group)
            end = match.end()
    yield run
