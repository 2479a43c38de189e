"""How much of a question a text holds, from 0 to 1, with rare words counting for more.

The databases only list which entries hold a word. Their own ranking would read every entry that holds a
common one, differs between them, and has no scale on which to set a minimum.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from aivax_app.store.database import Db
from aivax_app.store.search import spaced_codes
from aivax_app.store.search.search_terms import codes, telling_terms, terms
from aivax_app.store.search.spaced_codes import Stretch
from aivax_app.store.search.stems import Forms, languages_of
from aivax_app.store.search.text_search import MAX_QUERY_TERMS, TextIndex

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
    telling = telling_terms(query)
    if not telling or not owners:
        return {}
    spaced = _spaced_codes(db, index, query, owners)
    # The first groups of a longer code are shared by its relatives.
    own = [code for code in codes(query) if not any(code in one.term for one in spaced if one.is_whole)]
    query_codes = [*(one.term for one in spaced if one.is_whole), *own][:MAX_QUERY_TERMS]
    words = list(dict.fromkeys([*query_codes, *(one.term for one in spaced), *telling]))[:MAX_QUERY_TERMS]
    languages = languages_of(terms(query))
    forms = {word: Forms(word, languages) for word in words}
    allowed = None if among is None else index.entry_ids(db, among)
    size = index.count(db, owners, up_to=10 * _COMMON)
    weights: dict[str, float] = {}
    rough: defaultdict[int, float] = defaultdict(float)
    rare_codes: set[str] = set()
    common: list[str] = []
    for word in words:
        exact = alike = index.holding(db, [word], owners, _COMMON)
        if len(exact) < _COMMON and (beginnings := forms[word].beginnings):
            alike = index.holding(db, beginnings, owners, _COMMON, as_beginning=True)
        if len(exact) == _COMMON:
            common.append(word)
            weights[word] = _COMMON_WEIGHT
        else:
            # A word that is in no entry lowers every score, with the weight of the rarest word.
            weights[word] = math.log(1 + size / max(1, len(alike)))
        if word in query_codes and len(exact) <= _MAX_CODE_ENTRIES:
            rare_codes.add(word)
        for entry in alike:
            rough[entry] += weights[word] * _OTHER_ENDING
        for entry in exact:
            rough[entry] += math.inf if word in rare_codes else weights[word] * (1 - _OTHER_ENDING)
    if len(common) > 1:
        for entry in index.holding(db, common, owners, _COMMON):
            rough[entry] = max(rough[entry], _COMMON_WEIGHT * len(common))
    if common and allowed is not None:
        # Only some of a common word's entries were listed, and the filter may have excluded all of them.
        for entry in heapq.nlargest(_COMMON, allowed):
            rough.setdefault(entry, 0)
        limit_read = _COMMON
    else:
        limit_read = max(limit, _SHORTLIST)
    listed = rough if allowed is None else allowed.intersection(rough)
    shortlist = heapq.nlargest(limit_read, listed, key=rough.__getitem__)
    matches = _scored(index.terms_of(db, shortlist, owners), weights, forms, rare_codes)
    ranked = sorted(matches.items(), key=lambda item: (item[1].has_code, item[1].score), reverse=True)
    return {source_id: match for source_id, match in ranked[:limit] if match.score}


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
