"""Puts Arabic and Hebrew in reading order. A PDF holds only where each letter is drawn."""

import re
import unicodedata
from collections.abc import Sequence

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_LATIN = re.compile("[A-Za-z\xc0-\u052f]")
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "1", "AN": "1", "ET": "%", "CS": ".", "ES": "."}
# Over a line's kinds: what keeps its direction inside text that runs the other way.
_NUMBER = r"1+(?:\.1+)*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"[1.]*L(?:[^R]*[L1])?(?<!\.)|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_MIRRORED = str.maketrans("()[]«»", ")(][»«")


def is_right_to_left(text: str) -> bool:
    if not (letters := len(RIGHT_TO_LEFT.findall(text))):
        return False
    # Brand names are often in Latin letters, so those count for less, unless they are at both ends.
    ends = re.sub(r"[\W\d_]", "", text) or text
    weight = 1 if _LATIN.match(ends[0]) and _LATIN.match(ends[-1]) else 0.5
    return letters > weight * len(_LATIN.findall(text))


def reading_order(glyphs: Sequence[str]) -> list[int]:
    """The positions of `glyphs`, which run from left to right, in the order that they are read."""
    kinds = "".join(
        "R" if RIGHT_TO_LEFT.match(glyph) else _KINDS.get(unicodedata.bidirectional(glyph[0]), " ")
        for glyph in glyphs
    )
    order = list(range(len(glyphs)))
    whole = is_right_to_left("".join(glyphs))
    for start, end in (
        [(0, len(kinds))] if whole else [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(kinds)]
    ):
        for run in _LEFT_TO_RIGHT_RUN.finditer(kinds, start, end):
            first = run.start() + len(run[0]) - len(run[0].lstrip("."))
            order[first : run.end()] = reversed(order[first : run.end()])
        order[start:end] = reversed(order[start:end])
    return order


def with_brackets_facing(text: str) -> str:
    """Some programs store a bracket as it looks and others as it is read, so its neighbours decide."""
    backwards = r"(?<!\S)[)\]»](?=\w)|(?<=[\w%])[(\[«](?![\w(\[])"
    return re.sub(backwards, lambda bracket: bracket[0].translate(_MIRRORED), text)


def ligature(letters: str) -> str:
    """The letters of one glyph, which PDFium reverses along with the rest of an Arabic word."""
    if not RIGHT_TO_LEFT.match(letters):
        return letters
    return letters if re.fullmatch("ل[اأإآ]|الله", letters) else letters[::-1]
