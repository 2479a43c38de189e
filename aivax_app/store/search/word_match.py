"""How much of a question a text holds, from 0 to 1, with rare words counting for more.

The databases only list which entries hold a word. Their own ranking would read every entry that holds a
common one, differs between them, and has no scale on which to set a minimum.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from aivax_app.store.database import Db
from aivax_app.store.search import spaced_codes
from aivax_app.store.search.search_terms import codes, telling_terms, terms
from aivax_app.store.search.spaced_codes import Stretch
from aivax_app.store.search.stems import Forms, languages_of
from aivax_app.store.search.text_search import MAX_QUERY_TERMS, TextIndex, Wanted

# A word in this many entries is common: they are not all listed, and it counts for little.
_COMMON = 2000
_COMMON_WEIGHT = 1.5
# A code-like term in more entries than this is treated as a family's name, not one item's.
_MAX_CODE_ENTRIES = 10
_OTHER_ENDING = 0.8
_MAX_STRETCHES = 32
# BM25's usual constants.
_K1 = 1.2
_B = 0.75
# Bends BM25 into 0 to 1, so that half of the words score a little over a half, and all of them 0.83.
_SLOPE = 1.2
_SHORTLIST = 100


class WordMatch(NamedTuple):
    score: float
    has_code: bool


def best_matches(
    db: Db,
    index: TextIndex,
    query: str,
    owners: Sequence[str],
    limit: int,
    among: sa.Select[Any] | None = None,
) -> dict[Any, WordMatch]:
    """By source id. `among` selects the source ids that may be returned."""
    return Matcher(db, index, owners, among).best(query, limit)


class Matcher:
    """For several queries in one transaction, which share what is read for each word."""

    def __init__(
        self, db: Db, index: TextIndex, owners: Sequence[str], among: sa.Select[Any] | None = None
    ) -> None:
        self._db, self._index, self._owners, self._among = db, index, owners, among
        self._lists: dict[Wanted, Sequence[int]] = {}

    def best(self, query: str, limit: int) -> dict[Any, WordMatch]:
        telling = telling_terms(query)
        if not telling or not self._owners:
            return {}
        spaced = _spaced_codes(self._db, self._index, query, self._owners)
        # The first groups of a longer code are shared by its relatives.
        own = [code for code in codes(query) if not any(code in one.term for one in spaced if one.is_whole)]
        query_codes = [*(one.term for one in spaced if one.is_whole), *own][:MAX_QUERY_TERMS]
        words = list(dict.fromkeys([*query_codes, *(one.term for one in spaced), *telling]))[:MAX_QUERY_TERMS]
        languages = languages_of(terms(query))
        forms = {word: Forms(word, languages) for word in words}
        exact = self._holding({word: Wanted((word,)) for word in words})
        common = [word for word in words if len(exact[word]) == _COMMON]
        with_endings = (word for word in words if word not in common and forms[word].beginnings)
        alike = exact | self._holding({word: Wanted(forms[word].beginnings, True) for word in with_endings})
        # A word that is in no entry lowers every score, with the weight of the rarest word.
        weights = {word: math.log(1 + self._size / max(1, len(alike[word]))) for word in words}
        weights |= dict.fromkeys(common, _COMMON_WEIGHT)
        rare_codes = {word for word in query_codes if len(exact[word]) <= _MAX_CODE_ENTRIES}
        rough: defaultdict[int, float] = defaultdict(float)
        for word, weight in weights.items():
            for_any_ending = weight * _OTHER_ENDING
            for_this_one = math.inf if word in rare_codes else weight * (1 - _OTHER_ENDING)
            for entry in alike[word]:
                rough[entry] += for_any_ending
            for entry in exact[word]:
                rough[entry] += for_this_one
        entries = self._index.terms_of(self._db, self._shortlist(rough, common, limit), self._owners)
        matches = _scored(entries, weights, forms, rare_codes)
        ranked = sorted(matches.items(), key=lambda item: (item[1].has_code, item[1].score), reverse=True)
        return {source_id: match for source_id, match in ranked[:limit] if match.score}

    def _shortlist(self, rough: defaultdict[int, float], common: list[str], limit: int) -> list[int]:
        allowed = self._allowed
        if len(common) > 1:
            for entry in self._index.holding(self._db, common, self._owners, _COMMON):
                rough[entry] = max(rough[entry], _COMMON_WEIGHT * len(common))
        if common and allowed is not None:
            # Only some of a common word's entries were listed, and the filter may have excluded all of them.
            for entry in heapq.nlargest(_COMMON, allowed):
                rough.setdefault(entry, 0)
            limit_read = _COMMON
        else:
            limit_read = max(limit, _SHORTLIST)
        listed = rough if allowed is None else allowed.intersection(rough)
        return heapq.nlargest(limit_read, listed, key=rough.__getitem__)

    def _holding(self, by_word: dict[str, Wanted]) -> dict[str, Sequence[int]]:
        new = list(set(by_word.values()) - self._lists.keys())
        self._lists |= self._index.holding_each(self._db, new, self._owners, _COMMON)
        return {word: self._lists[wanted] for word, wanted in by_word.items()}

    @cached_property
    def _size(self) -> int:
        return self._index.count(self._db, self._owners, up_to=10 * _COMMON)

    @cached_property
    def _allowed(self) -> set[int] | None:
        return None if self._among is None else self._index.entry_ids(self._db, self._among)


def _spaced_codes(db: Db, index: TextIndex, query: str, owners: Sequence[str]) -> list[Stretch]:
    """The longest stretches of the query that some entry holds as one term."""
    found: list[Stretch] = []
    for stretch in spaced_codes.in_question(query)[:_MAX_STRETCHES]:
        if not any(stretch.term in one.term for one in found) and index.holding(
            db, [stretch.term], owners, 1
        ):
            found.append(stretch)
    return found


def _scored(
    entries: list[tuple[Any, list[str]]],
    weights: dict[str, float],
    forms: dict[str, Forms],
    rare_codes: set[str],
) -> dict[Any, WordMatch]:
    """BM25, as a share of what an entry of usual length scores by holding each word once."""
    beginnings = tuple(beginning for one in forms.values() for beginning in one.beginnings)
    alike = [term for term in set().union(*(held for _, held in entries)) if term.startswith(beginnings)]
    meanings: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for word in weights:
        meanings[word][word] = 1
        for term in alike:
            if term in forms[word]:
                meanings[term].setdefault(word, _OTHER_ENDING)
    usual_length = sum(len(held) for _, held in entries) / max(1, len(entries)) or 1
    whole = sum(weights.values())
    matches: dict[Any, WordMatch] = {}
    for source_id, held in entries:
        uses: defaultdict[str, float] = defaultdict(float)
        for term in filter(meanings.__contains__, held):
            for word, worth in meanings[term].items():
                uses[word] += worth
        damping = _K1 * (1 - _B + _B * len(held) / usual_length)
        bm25 = sum(weights[word] * count * (_K1 + 1) / (count + damping) for word, count in uses.items())
        matches[source_id] = WordMatch(math.tanh(_SLOPE * bm25 / whole), not rare_codes.isdisjoint(uses))
    return matches
