"""Finds terms in a stream of text, however it is cut and whatever its case, accents and Markdown.

The terms form a trie of folded characters. Text is held back only while some path through it is open.
"""

import html
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import regex

MASK = "[…]"

# A character, or an escape that is read as one: in HTML, in JSON or, for ASCII, in a link's address.
_UNIT = regex.compile(r"&#?[A-Za-z0-9]{1,31};|\\u[0-9A-Fa-f]{4}|%[2-7][0-9A-Fa-f]|.", regex.DOTALL)
_UNFINISHED_ESCAPE = regex.compile(r"(?:&#?[A-Za-z0-9]{0,31}|\\(?:u[0-9A-Fa-f]{0,3})?|%[2-7]?)\Z")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}|\u0640")
_GAP = regex.compile(r"[\s\p{Dash}'’‘ʼ´＇]")
# Scripts in which a word is not set off by spaces. Unicode gives kana's voicing and length marks no script.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u3099\u309a\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_MARKDOWN = frozenset("*_~`\\")
# Unicode has no decomposition for these.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_KANA_VOICING = 8


@lru_cache(maxsize=4096)
def _folded(unit: str) -> str:
    """Lower case and without accents. A dash, an apostrophe or any white space becomes a space."""
    if len(unit) > 1:
        read = html.unescape(unit) if unit[0] == "&" else chr(int(unit.lstrip("\\u%"), 16))
        return "".join(map(_folded, read))
    if _INVISIBLE.match(unit):
        return ""
    if _GAP.match(unit):
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", unit).casefold())
    # ™ would become more letters of the word before it, and a Hangul syllable the start of other syllables.
    if (len(parts) > 1 and unicodedata.category(unit)[0] == "S") or "가" <= unit <= "힣":
        return unit
    return "".join(one for one in parts if unicodedata.combining(one) in (0, _KANA_VOICING)).translate(_PLAIN)


@lru_cache(maxsize=4096)
def _run_of(character: str) -> str:
    """Neighbours of the same kind are one word. Empty for a character that is in no word."""
    if _UNSPACED.match(character):
        return ""
    return {"L": "letters", "M": "letters", "N": "digits"}.get(unicodedata.category(character)[0], "")


@dataclass(eq=False, slots=True)
class _Node:
    after: dict[str, "_Node"] = field(default_factory=dict)
    after_gap: dict[str, "_Node"] = field(default_factory=dict)
    """Where a term has a space, a dash or an apostrophe. The text may have any number of them, or none."""
    term: str = ""
    """The term that ends here."""
    is_certain: bool = False
    """Whether that term is found whatever follows."""


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        self.at_word_start, self.anywhere = _Node(), _Node()
        for term in terms:
            node, last = self.anywhere if term.startswith("*") else self.at_word_start, ""
            for word in "".join(map(_folded, term)).split():
                for index, character in enumerate(one for one in word if one not in _MARKDOWN):
                    edges = node.after_gap if last and not index else node.after
                    node, last = edges.setdefault(character, _Node()), character
            if last:
                node.term = term
                node.is_certain = node.is_certain or term.endswith("*") or not _run_of(last)

    def first_in(self, text: str) -> str | None:
        finder = TermFilter(self, stops=True)
        finder.feed(text)
        finder.flush()
        return next(iter(finder.found), None)

    def masked(self, text: str) -> str:
        finder = TermFilter(self)
        return finder.feed(text) + finder.flush()


@lru_cache(maxsize=32)
def compiled(terms: tuple[str, ...]) -> Terms:
    return Terms(terms)


class TermFilter:
    """Is fed pieces of text, and returns what is safe to show.

    A term is replaced by `mask`. With `stops`, the text ends before the first term instead.
    """

    def __init__(self, terms: Terms, *, stops: bool = False, mask: str = MASK) -> None:
        self.found: list[str] = []
        self._terms, self._stops, self._mask = terms, stops, mask
        self._unread = ""
        self._held: list[str] = []
        self._paths: dict[tuple[_Node, bool], int] = {}
        """By node, and whether a gap was just read: where in `_held` the possible term began."""
        self._run = ""
        self._last_unit = ""

    def feed(self, piece: str) -> str:
        text = self._unread + piece
        escape = _UNFINISHED_ESCAPE.search(text)
        text, self._unread = (text[: escape.start()], escape[0]) if escape else (text, "")
        return self._read(text)

    def flush(self) -> str:
        shown, self._unread = self._read(self._unread), ""
        if self._stops and self.found:
            return shown
        if whole := self._whole_word():
            return shown + self._take_out(*whole)
        return shown + self._release(len(self._held))

    def following(self) -> "TermFilter":
        """A filter for text that a reader sees right after this flushed one, and that may end a term."""
        after = TermFilter(self._terms, stops=self._stops, mask=self._mask)
        after._paths = dict.fromkeys(self._paths, 0)
        return after

    def _read(self, text: str) -> str:
        shown: list[str] = []
        for unit in _UNIT.findall(text):
            if self._stops and self.found:
                break
            shown.append(self._read_unit(unit))
            # In JSON this is white space, so a word may begin after it. Elsewhere its letter may begin one.
            if self._last_unit == "\\" and unit in ("n", "r", "t"):
                self._run = ""
            self._last_unit = unit
        shown.append(self._release(min(self._paths.values(), default=len(self._held))))
        return "".join(shown)

    def _read_unit(self, unit: str) -> str:
        shown = ""
        for character in _folded(unit):
            run = _run_of(character)
            is_edge = not run or run != self._run
            if is_edge and self._paths and (whole := self._whole_word()):
                shown += self._take_out(*whole)
                if self._stops:
                    return shown
            self._run = run
            self._advance(character, is_edge)
            for (node, _), start in self._paths.items():
                if node.is_certain:
                    return shown + self._take_out(node.term, start)
        self._held.append(unit)
        return shown

    def _advance(self, character: str, is_edge: bool) -> None:
        """Paths stay in the order in which they began."""
        if character in _MARKDOWN:
            return
        paths: dict[tuple[_Node, bool], int] = {}
        for (node, after_gap), start in self._paths.items():
            if character == " " and node.after_gap:
                paths.setdefault((node, True), start)
            for step in (None if after_gap else node.after.get(character), node.after_gap.get(character)):
                if step:
                    paths.setdefault((step, False), start)
        for root in (self._terms.at_word_start, self._terms.anywhere)[not is_edge :]:
            if step := root.after.get(character):
                paths.setdefault((step, False), len(self._held))
        self._paths = paths

    def _whole_word(self) -> tuple[str, int] | None:
        """The term that has just been read, and where it began. Call it at the edge of a word."""
        return next(((node.term, start) for (node, _), start in self._paths.items() if node.term), None)

    def _take_out(self, term: str, start: int) -> str:
        self.found.append(term)
        before, self._held, self._paths, self._run = "".join(self._held[:start]), [], {}, ""
        return before if self._stops else before + self._mask

    def _release(self, count: int) -> str:
        shown = "".join(self._held[:count])
        del self._held[:count]
        self._paths = {path: start - count for path, start in self._paths.items()}
        return shown
