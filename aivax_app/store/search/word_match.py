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
from aivax_app.store.search.search_terms import codes, stem, telling_terms
from aivax_app.store.search.text_search import MAX_QUERY_TERMS, TextIndex

# A word in this many entries is common: they are not all listed, and it counts for little.
_COMMON = 2000
_COMMON_WEIGHT = 1.5
# A code-like term in more entries than this is treated as a family's name, not one item's.
_MAX_CODE_ENTRIES = 10
_OTHER_ENDING = 0.8
_LENGTH_SHARE = 0.15
_USUAL_TERMS = 50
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
    query_codes = codes(query)[:MAX_QUERY_TERMS]
    words = list(dict.fromkeys([*query_codes, *telling_terms(query)]))[:MAX_QUERY_TERMS]
    if not words or not owners:
        return {}
    allowed = None if among is None else index.entry_ids(db, among)
    size = index.count(db, owners, up_to=10 * _COMMON)
    weights: dict[str, float] = {}
    rough: defaultdict[int, float] = defaultdict(float)
    rare_codes: set[str] = set()
    common: list[str] = []
    for word in words:
        exact = alike = index.holding(db, [word], owners, _COMMON)
        if len(exact) < _COMMON and (beginning := stem(word)):
            alike = index.holding(db, [beginning], owners, _COMMON, as_beginning=True)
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
    stems = {word: stem(word) for word in words}
    matches = {
        source_id: _match(terms, weights, stems, rare_codes)
        for source_id, terms in index.terms_of(db, shortlist, owners)
    }
    ranked = sorted(matches.items(), key=lambda item: (item[1].has_code, item[1].score), reverse=True)
    return {source_id: match for source_id, match in ranked[:limit] if match.score}


def _match(
    terms: list[str], weights: dict[str, float], stems: dict[str, str | None], rare_codes: set[str]
) -> WordMatch:
    distinct = set(terms)
    joined = " " + " ".join(distinct)
    held = sum(
        weight
        if word in distinct
        else weight * _OTHER_ENDING * bool(stems[word] and f" {stems[word]}" in joined)
        for word, weight in weights.items()
    )
    focus = 1 - _LENGTH_SHARE * len(distinct) / (len(distinct) + _USUAL_TERMS)
    return WordMatch(focus * held / sum(weights.values()), not rare_codes.isdisjoint(distinct))
