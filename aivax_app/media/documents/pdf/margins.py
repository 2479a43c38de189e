"""Finds the running headers, footers and page numbers of a document."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from aivax_app.media.documents.pdf.shapes import Text, lines_of

_MARGIN = 0.13
_PAGE_NUMBER = re.compile(r"(page|p[aá]g(ina|\.)?|seite|صفحة) \d+( ?(of|de|von|sur|من|/) ?\d+)?", re.I)
_COPYRIGHT = re.compile(r"©|copyright|rights reserved|direitos reservados", re.I)


def remove(pages: dict[int, tuple[list[Text], float]], size: float) -> None:
    """`pages` has the phrases and the height of each page. `size` is that of the body text."""
    lines = [
        (number, line, _keys(line, number, height))
        for number, (phrases, height) in pages.items()
        for line in _in_margins(phrases, height)
        if max(one.size for one in line) < 1.15 * size
    ]
    found: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for number, _, keys in lines:
        for key in keys:
            found[key].add(number)
    for number, line, keys in lines:
        repeats = max(len(found[key]) for key in keys)
        text = " ".join(one.text for one in line)
        is_running = repeats > 2 or (repeats == 2 and len(pages) < 5)
        # A sentence such as "All prices exclude VAT." says something about each page that it is on.
        is_statement = text.endswith(".") and text.count(" ") > 2 and not text.split()[-1].istitle()
        is_counter = _PAGE_NUMBER.fullmatch(text) or text == f"- {number} -"
        if is_counter or (is_running and (not is_statement or _COPYRIGHT.search(text))):
            gone = set(map(id, line))
            pages[number][0][:] = [one for one in pages[number][0] if id(one) not in gone]


def _in_margins(phrases: list[Text], height: float) -> Iterator[list[Text]]:
    """The outermost lines that a wide gap sets apart from the rest. A table's repeated header has none."""
    lines = lines_of(phrases)
    for inward in (lines[:4], lines[:-5:-1]):
        apart = 0
        for count, (line, following) in enumerate(pairwise(inward), 1):
            if _MARGIN < line[0].middle / height < 1 - _MARGIN:
                break
            is_row = len(line) > 1 and len(following) > 1
            if abs(following[0].base - line[0].base) > (3.2 if is_row else 1.9) * line[0].size:
                apart = count
        yield from inward[:apart]


def _keys(line: list[Text], page: int, height: float) -> list[tuple[str, int]]:
    """What the line would share with its copies: all of it, or all but a number that counts the pages."""
    text = " ".join(one.text for one in line)
    counters = list(re.finditer(r"(?<![\d.,])\d{1,4}(?![.,]?\d)", text))[:8]
    texts = [text, *(f"{text[: one.start()]}<{int(one[0]) - page}>{text[one.end() :]}" for one in counters)]
    # A number that stands alone at one end counts the pages, whichever chapter is named beside it.
    texts += [
        f"<{int(one.text) - page}>" for one in (line[0], line[-1]) if re.fullmatch(r"\d{1,4}", one.text)
    ]
    return [(one, round(min(line[0].base, height - line[0].base) / 8)) for one in texts]
