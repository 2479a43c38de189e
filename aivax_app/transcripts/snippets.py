"""The part of a conversation that shows why a search found it."""

import regex

from aivax_app.store.search.search_terms import MAX_INDEXED_CHARACTERS, fold, terms
from aivax_app.transcripts.search_index import is_beginning

_BEFORE = 30
_LENGTH = 180
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:[-_./][\p{L}\p{N}\p{M}]+)*")


def of(texts: list[str], words: list[str]) -> list[str]:
    """Alternating plain and matched pieces, a plain one first. Empty if no text has any of `words`."""
    ranked: list[tuple[int, str]] = []
    for whole in texts:
        text = whole[:MAX_INDEXED_CHARACTERS]
        folded = _bare(text)
        if held := sum(word in folded for word in words):
            if held == len(words) and (snippet := _cut(text, words)):
                return snippet
            ranked.append((held, text))
    ranked.sort(key=lambda pair: -pair[0])
    return next(filter(None, (_cut(text, words) for _, text in ranked)), [])


def _bare(text: str) -> str:
    """The text folded for a quick substring test. Hyphens are removed, so that `sku4471` finds `SKU-4471`."""
    return (text.lower() if text.isascii() else fold(text)).replace("-", "")


def _cut(text: str, words: list[str]) -> list[str]:
    text = " ".join(text.split())
    pieces: list[str] = []
    done = end = 0
    for run in _WORD.finditer(text):
        if pieces and run.start() >= end:
            break
        if (span := _match(run, words)) is None:
            continue
        if pieces:
            pieces.append(text[done : span[0]])
        else:
            pieces.append(_lead(text[: span[0]]))
            end = span[0] + _LENGTH
        done = min(span[1], end)
        pieces.append(text[min(span[0], done) : done])
    return [*pieces, text[done:end] + "…" * (end < len(text))] if pieces else []


def _match(run: "regex.Match[str]", words: list[str]) -> tuple[int, int] | None:
    folded = _bare(run[0])
    if not (likely := [word for word in words if word in folded]):
        return None
    held = terms(run[0])
    for word in likely:
        if any(term == word or (is_beginning(word) and term.startswith(word)) for term in held):
            # In a script without spaces a run is a whole clause, of which only the word is marked.
            if not word.isascii() and word in held and folded not in held and word in run[0]:
                start = run.start() + run[0].index(word)
                return start, start + len(word)
            return run.span()
    return None


def _lead(before: str) -> str:
    if len(before) <= _BEFORE:
        return before
    tail = before[-_BEFORE:]
    return "…" + (tail.partition(" ")[2] or tail)
