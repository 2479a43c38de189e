"""The rules, painted areas and pictures of a PDF page."""

from collections.abc import Iterator
from ctypes import addressof, c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

from pypdfium2 import PdfMatrix, PdfPage, raw

from aivax_app.media.documents.pdf.shapes import Box, Rule, Rules, stretches

_THICKEST_RULE = 3
# A longer path is a drawing, or text in outlines.
_MAX_SEGMENTS = 2000
# A page with more is a map or a plan, whose lines would take minutes.
_MAX_OBJECTS = 20_000

Point = tuple[float, float]


@dataclass
class Drawings:
    rules: Rules = field(default_factory=lambda: Rules([], []))
    areas: list[tuple[Box, int, bool]] = field(default_factory=list)
    """Each filled shape, with its layer and whether it is dark."""
    pictures: list[Box] = field(default_factory=list)
    layers: dict[int, int] = field(default_factory=dict)
    """The layer of each text object, by its address. A higher one is painted later."""
    curves: int = 0


def read(page: PdfPage, upright: PdfMatrix) -> Drawings:
    found = Drawings()
    objects = (raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page)))
    for layer, (item, kind, matrix) in enumerate(_flattened(objects, upright)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.layers[addressof(item.contents)] = layer
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.pictures.append(_bounds(item, matrix))
        elif kind == raw.FPDF_PAGEOBJ_PATH and layer < _MAX_OBJECTS:
            _add_path(found, item, matrix, layer)
    found.rules = Rules(joined(found.rules.across), joined(found.rules.down))
    return found


def joined(pieces: list[Rule]) -> list[Rule]:
    """Makes one rule of a line that is drawn cell by cell, or doubled."""
    places = stretches(((piece.at, piece.at) for piece in pieces), _THICKEST_RULE)
    remaining = iter(places)
    place = next(remaining, (0, 0))

    def place_of(piece: Rule) -> float:
        nonlocal place
        while piece.at > place[1]:
            place = next(remaining)
        return (place[0] + place[1]) / 2

    return [
        Rule(at, *span)
        for at, level in groupby(sorted(pieces), place_of)
        for span in stretches((piece[1:] for piece in level), _THICKEST_RULE)
    ]


def paint(item: Any) -> tuple[int, int]:
    """The brightness and the opacity of an object's fill, from 0 to 255."""
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw.FPDFPageObj_GetFillColor(item, red, green, blue, alpha)
    return (3 * red.value + 6 * green.value + blue.value) // 10, alpha.value


def _flattened(objects: Iterator[Any], matrix: PdfMatrix) -> Iterator[tuple[Any, int, PdfMatrix]]:
    for item in objects:
        if (kind := raw.FPDFPageObj_GetType(item)) == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(item)
            inner = [raw.FPDFFormObj_GetObject(item, index) for index in range(count)]
            yield from _flattened(iter(inner), _own_matrix(item).multiply(matrix))
        else:
            yield item, kind, matrix


def _own_matrix(item: Any) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(item: Any, matrix: PdfMatrix) -> Box:
    sides = [c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(item, *sides)
    return Box(*matrix.on_rect(*(side.value for side in sides)))


def _add_path(found: Drawings, item: Any, matrix: PdfMatrix, layer: int) -> None:
    filled, stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(item, filled, stroked)
    box = _bounds(item, matrix)
    brightness, opacity = paint(item)
    is_thin = min(box.right - box.left, box.bottom - box.top) <= _THICKEST_RULE
    if filled.value and opacity and not is_thin:
        found.areas.append((box, layer, brightness < 128))
    if not stroked.value and not (filled.value and opacity):
        return
    if is_thin and not stroked.value:
        _add_rule(found.rules, box)
        return
    outlines = _outlines(found, item, _own_matrix(item).multiply(matrix))
    # Several filled outlines in one path are a frame, or a set of thin bars.
    if stroked.value or len(outlines) > 1:
        for (x0, y0), (x1, y1) in (edge for outline in outlines for edge in pairwise(outline)):
            if min(abs(x1 - x0), abs(y1 - y0)) < 1:
                _add_rule(found.rules, Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))


def _add_rule(rules: Rules, box: Box) -> None:
    if box.right - box.left > _THICKEST_RULE:
        rules.across.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
    elif box.bottom - box.top > _THICKEST_RULE:
        rules.down.append(Rule((box.left + box.right) / 2, box.top, box.bottom))


def _outlines(found: Drawings, item: Any, matrix: PdfMatrix) -> list[list[Point]]:
    """The runs of straight segments. A path with curves has none."""
    outlines: list[list[Point]] = []
    x, y = c_float(), c_float()
    for index in range(min(raw.FPDFPath_CountSegments(item), _MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(item, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            found.curves += 1
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines
