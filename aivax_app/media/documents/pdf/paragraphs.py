"""Joins a column's lines into paragraphs, headings and list items."""

import re
from itertools import pairwise
from statistics import median

from aivax_app.media.documents.pdf.direction import RIGHT_TO_LEFT, is_right_to_left
from aivax_app.media.documents.pdf.phrases import BULLETS, LEADER, MARKER
from aivax_app.media.documents.pdf.shapes import Text

_CHINESE_OR_JAPANESE = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


def joined(first: str, second: str) -> str:
    """Two lines of one sentence. A hyphen stays in a code, a name or a word that has another."""
    last = first.rpartition(" ")[2]
    if (
        re.fullmatch(r"\W*[^\W\d]{2,}-", last)
        and last[-2].islower()
        and re.match(r"[a-zà-ÿ]+(?![\w-])", second)
    ):
        return first[:-1] + second
    is_one_word = re.search(r"\w[-\xad]$", first[-2:]) or _CHINESE_OR_JAPANESE.match(first[-1:])
    return f"{first}{second}" if is_one_word or not first else f"{first} {second}"


def as_line(phrases: list[Text]) -> Text:
    ordered = phrases[::-1] if is_right_to_left("".join(one.text for one in phrases)) else phrases
    text = re.sub(f"^[{BULLETS}] ?", "- ", " ".join(one.text for one in ordered))
    longest = max(phrases, key=lambda one: len(one.text))
    return Text(text, phrases[0].left, max(one.right for one in phrases), longest.base, longest.size)


def written(lines: list[list[Text]], body_size: float) -> str:
    whole = [as_line(line) for line in lines]
    left, right = min(line.left for line in whole), max(line.right for line in whole)
    pitches = [(b.base - a.base) / b.size for a, b in pairwise(whole)]
    usual = min(median(pitches), 2.1) if len(pitches) > 2 else 1.4
    paragraphs = [(whole[0].text, whole[0].size)]
    for above, line, pitch in zip(whole, whole[1:], pitches, strict=False):
        text, size = paragraphs[-1]
        if pitch > 1.25 * max(usual, 1.15) or not 0.87 < line.size / above.size < 1.15:
            paragraphs.append((line.text, line.size))
        elif _wraps(above, line, right - left):
            paragraphs[-1] = (joined(text, line.text), size)
        else:
            paragraphs[-1] = (f"{text}\n{line.text}", size)
    return "\n\n".join(
        f"## {' '.join(text.split())}" if size > 1.25 * body_size and _is_title(text) else text
        for text, size in paragraphs
    )


def _is_title(text: str) -> bool:
    return len(text) < 120 and not text.endswith(".") and bool(re.search(r"[^\W\d]{3}", text))


def _wraps(above: Text, line: Text, width: float) -> bool:
    if MARKER.fullmatch(line.text.partition(" ")[0]) or above.text.endswith(tuple(".:;!?؟。")):
        return False
    if LEADER in above.text:
        return False
    filled = (above.right - above.left) / max(width, 1)
    if line.text[0].islower():
        return filled > 0.5 or width < 20 * line.size
    is_caseless = RIGHT_TO_LEFT.match(line.text) or _CHINESE_OR_JAPANESE.match(line.text)
    return filled > 0.85 and (bool(is_caseless) or (len(above.text.split()) > 4 and above.text[-1].islower()))
