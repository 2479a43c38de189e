"""Joins words into phrases, which end where a column or a cell may end."""

import re
from bisect import bisect_left
from itertools import groupby, pairwise
from statistics import median

from aivax_app.media.documents.pdf import direction
from aivax_app.media.documents.pdf.shapes import Rules, Text, lines_of
from aivax_app.media.documents.pdf.words import Word

# The last two are the bullets of Word's symbol fonts.
BULLETS = "•◦▪■●○‣·\uf0b7\uf0a7"
MARKER = re.compile(rf"[{BULLETS}*–-]|\(?(\d{{1,3}}|[a-zA-Z]|[ivx]{{2,4}})[.)]")
LEADER = " … "
"""Stands for the row of dots that leads to a price or a page number."""

_DOTS = re.compile(r"(?: ?\.){5,} ?")
_RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def of(words: list[Word], rules: Rules) -> list[Text]:
    draws_spaces = sum(word.before == "space" for word in words) > len(words) / 10
    found = []
    for line in _lines(words):
        walls = sorted(at for at, start, end in rules.down if start < line[0].middle < end)
        gaps = [after.left - word.right for word, after in pairwise(line)]
        run = [line[0]]
        for index, (word, after) in enumerate(pairwise(line)):
            is_walled = bisect_left(walls, word.right - 1) < bisect_left(walls, after.left + 1)
            is_marker = len(run) == 1 and MARKER.fullmatch(word.text) and gaps[index] < 3 * word.size
            if is_walled or (
                _is_break(after, gaps, index, draws_spaces) and not (is_marker and _is_wordy(after))
            ):
                found.append(_phrase(run))
                run = []
            run.append(after)
        found.append(_phrase(run))
    return found


def _is_wordy(word: Word) -> bool:
    return any(map(str.isalpha, word.text))


def _is_break(after: Word, gaps: list[float], index: int, draws_spaces: bool) -> bool:
    gap = gaps[index] / after.size
    if after.before == "space" and 0.9 < gap < 2.5 and _is_wordy(after):
        # The spaces of a justified line are wide, but all alike.
        beside = gaps[max(0, index - 1) : index] + gaps[index + 1 : index + 2]
        return not any(abs(other - gaps[index]) < 0.03 * after.size for other in beside)
    # Where spaces are drawn, a gap without one is the edge of a cell, however narrow.
    return gap > (0.22 if draws_spaces and after.before in ("gap", "") else 0.9)


def _lines(words: list[Word]) -> list[list[Word]]:
    """Moves raised and lowered words onto the line of the word that they touch."""
    lines = lines_of(words, 0.12)
    for index, line in enumerate(lines):
        near = [other for other in lines[max(0, index - 3) : index + 4] if other and other is not line]
        for other in near:
            tallest = max(word.size for word in other)
            if not line or abs(other[0].base - line[0].base) > 0.7 * tallest:
                continue
            for word in [word for word in line if word.size < 0.9 * tallest]:
                if host := next((one for one in other if _is_attached(word, one)), None):
                    word.text = _shifted(word.text, is_raised=word.base < host.base)
                    word.base, word.size, word.before = host.base, host.size, "glyph"
    return lines_of(words)


def _is_attached(word: Word, host: Word) -> bool:
    gap = max(word.left - host.right, host.left - word.right)
    shift = (host.base - word.base) / host.size
    return (
        word.size < 0.9 * host.size
        and -0.2 < gap / host.size < 0.35
        and abs(shift) > 0.12
        and -0.4 < shift < 0.7
    )


def _shifted(text: str, *, is_raised: bool) -> str:
    if not is_raised:
        return text.translate(_LOWERED)
    is_clear = re.fullmatch(r"[\d+−(),.-]+", text) or not re.search(r"\d", text)
    return text.translate(_RAISED) if is_clear else f"^{text}"


def _phrase(words: list[Word]) -> Text:
    pieces = [(words[0].text, words[0].struck, words[0].link)]
    edge = words[0].right
    for word, after in pairwise(words):
        # Some programs make bold by drawing a word twice.
        if after.text == word.text and after.left - word.left < 0.2 * (word.right - word.left):
            continue
        if (
            after.before == "space"
            or after.left - edge > (0.08 if after.before == "gap" else 0.21) * after.size
        ):
            pieces.append((" ", word.struck and after.struck, word.link if word.link == after.link else ""))
        pieces.append((after.text, after.struck, after.link))
        edge = max(edge, after.right)
    is_mixed = words[0].before == "glyph" and any(direction.RIGHT_TO_LEFT.match(word.text) for word in words)
    if is_mixed:
        pieces = [pieces[index] for index in direction.reading_order([piece[0] for piece in pieces])]
    text = "".join(
        _marked("".join(piece[0] for piece in run), *marks)
        for marks, run in groupby(pieces, lambda one: one[1:])
    )
    return Text(
        _DOTS.sub(LEADER, direction.with_brackets_facing(text) if is_mixed else text),
        words[0].left,
        edge,
        median(word.base for word in words),
        median(word.size for word in words),
        words[0].order,
        all(word.bold for word in words),
    )


def _marked(text: str, struck: bool, link: str) -> str:
    if link and text.rstrip("/.,") not in (link.rstrip("/"), link.partition(":")[2]):
        words = text.rstrip(".,;:") or text
        text = f"[{words}]({link.replace('(', '%28').replace(')', '%29')}){text[len(words) :]}"
    return f"~~{text}~~" if struck else text
