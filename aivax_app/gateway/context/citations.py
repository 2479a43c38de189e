"""Numbers the documents that a model is shown, and finds those that its answer cites."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from aivax_app.core.messages import Message, PassageMark, Source

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_GROUP = r"\[\d{1,4}(?: ?[,;\u2013-] ?\d{1,4})*\]"
# What follows a name directly, as in a[1] or grid[0][1], is an index.
MARKERS = re.compile(rf"([A-Za-z0-9_]?)((?:{_GROUP})+)")
_SPANS = re.compile(r"(\d+)(?: ?[\u2013-] ?(\d+))?")
_FOOTNOTES = re.compile(r"(?<=[.,;!?])(?:\[\d{1,4}\])+")
_LONGEST_RANGE = 20


class Numbering:
    """A number means one document for a whole conversation, since the model reads its earlier answers."""

    def __init__(self, history: Iterable[Message] = ()) -> None:
        self._sources: dict[int, Source] = {}
        self._taken: set[int] = set()
        self._shown_now: dict[int, list[PassageMark]] = {}
        for message in history:
            self._sources |= {source.number: source for source in message.sources or ()}
            if message.role == "assistant" and "[" in message.text:
                # A stateless caller sends citations back without sources, so their numbers are not reused.
                self._taken.update(_numbers(message.text))

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    def source_for(self, title: str, url: str | None, passage: PassageMark | None = None) -> Source:
        """The passages shown in this request replace those that an earlier answer had under the number."""
        source = self._numbered(title, url)
        # A source with an address opens there, so the site decides who may read it.
        if passage is None or url:
            return source
        shown = self._shown_now.setdefault(source.number, [])
        if passage not in shown:
            shown.append(passage)
        source = self._sources[source.number] = source.model_copy(update={"passages": list(shown)})
        return source

    def _numbered(self, title: str, url: str | None) -> Source:
        for source in self._sources.values():
            if (source.title, source.url) == (title, url):
                return source
        number = next(n for n in itertools.count(1) if n not in self._sources and n not in self._taken)
        self._sources[number] = Source(number=number, title=title, url=url)
        return self._sources[number]


def cited(text: str, offered: Sequence[Source]) -> list[Source] | None:
    if not offered or not MARKERS.search(text):
        return None
    numbers = {number for prose in _prose(text) for number in _numbers(prose)}
    return merged(source for source in offered if source.number in numbers)


def merged(sources: Iterable[Source]) -> list[Source] | None:
    by_number = {source.number: source for source in sources}
    return [by_number[number] for number in sorted(by_number)] or None


def without_footnotes(passage: str) -> str:
    """Removes a document's own footnote marks, which a model would copy as citations of the wrong source."""
    return _FOOTNOTES.sub("", passage)


def spans_of(marker: re.Match[str]) -> Iterator[tuple[str, range]]:
    """Each number or range in a match of `MARKERS`: as it is written, and the numbers that it stands for."""
    for span in () if marker[1] else _SPANS.finditer(marker[2]):
        first, last = int(span[1]), int(span[2] or span[1])
        yield span[0], range(first, last + 1) if last - first <= _LONGEST_RANGE else range(0)


def _numbers(text: str) -> Iterator[int]:
    for marker in MARKERS.finditer(text):
        for _, numbers in spans_of(marker):
            yield from numbers


def _prose(markdown: str) -> Iterator[str]:
    for block in _parser().parse(markdown):
        yield from (token.content for token in block.children or () if token.type == "text")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Otherwise a closing line such as "[1]: Returns" would turn every [1] into a link.
    return MarkdownIt("commonmark", {"html": False}).disable("reference")
