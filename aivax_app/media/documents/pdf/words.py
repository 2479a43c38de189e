"""The words of a PDF page: where each is, and whether it is struck out, linked or hidden."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from ctypes import addressof, c_double, c_ushort, create_string_buffer
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, PdfPage, raw

from aivax_app.media.documents.pdf import direction, drawings
from aivax_app.media.documents.pdf.drawings import Drawings
from aivax_app.media.documents.pdf.shapes import Box, Text

_WORD = re.compile(r"\S+")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_BOLD = re.compile(rb"bold|black|heavy|cmbx", re.I)
_LINK = re.compile(r"(https?://|mailto:|tel:)\S+", re.I)
# PDFium's code for a hyphen at the end of a line.
_BREAKING_HYPHENS = "\x02\ufffe"
_MAX_RENDERED_SIDE = 2400


@dataclass(slots=True)
class Word(Text):
    """Or a part of one, if its style changes. On a page with Arabic or Hebrew, a single glyph."""

    before: str = ""
    """`space` if a space is drawn before it, `gap` if PDFium saw one, `glyph` if neither can be trusted."""
    struck: bool = False
    link: str = ""
    layer: int = 0
    is_faint: bool = False


class _Style(NamedTuple):
    size: float
    degrees: int
    bold: bool
    is_faint: bool
    layer: int


class PageWords:
    def __init__(self, page: PdfPage) -> None:
        self._page = page
        self._textpage = page.get_textpage()
        self._text = self._textpage.raw
        self._styles: dict[int, _Style] = {}
        codes = (raw.FPDFText_GetUnicode(self._text, index) for index in range(self._textpage.count_chars()))
        self.characters = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)
        sampled = range(0, len(self.characters), len(self.characters) // 40 + 1)
        angles = Counter(self._degrees(index) for index in sampled if not self.characters[index].isspace())
        self._turn = angles.most_common(1)[0][0] if angles else 0
        turned = PdfMatrix().rotate(self._turn).scale(1, -1)
        left, top, right, bottom = turned.on_rect(*page.get_bbox())
        self._upright = turned.translate(-left, -top)
        self.box = Box(0, 0, right - left, bottom - top)
        self.drawn: Drawings = drawings.read(page, self._upright)
        self.has_hidden_text = False
        self.slanted = ""
        """The text that runs another way, such as a stamp."""

    def words(self) -> list[Word]:
        found = list(self._glyphs() if direction.RIGHT_TO_LEFT.search(self.characters) else self._words())
        for word in found:
            word.text = _plain(word.text)
        shown = self._visible([word for word in found if word.size >= 1 and self.box.holds(word)])
        self.has_hidden_text = len(shown) < len(found)
        self._strike(shown)
        return [*shown, *self._annotated(shown)]

    def _words(self) -> Iterator[Word]:
        for match in _WORD.finditer(self.characters):
            start, end = match.span()
            cuts = []
            # Most words are in one text object, which saves asking about each of their letters.
            if self._object(start) != self._object(end - 1):
                cuts = [at for at in range(start + 1, end) if self._object(at) != self._object(at - 1)]
            before = "gap" if not start or raw.FPDFText_IsGenerated(self._text, start - 1) else "space"
            for first, last in zip([start, *cuts], [*cuts, end], strict=True):
                if word := self._word(first, last, before if first == start else ""):
                    yield word

    def _glyphs(self) -> Iterator[Word]:
        glyphs: list[Word] = []
        for match in re.finditer(r"\S", self.characters):
            if not (glyph := self._word(*match.span(), "glyph")):
                continue
            last = glyphs[-1] if glyphs else None
            if last and (last.left, last.right, last.base) == (glyph.left, glyph.right, glyph.base):
                last.text += glyph.text
            else:
                glyphs.append(glyph)
        for glyph in glyphs:
            glyph.text = direction.ligature(glyph.text)
            yield glyph

    def _word(self, start: int, end: int, before: str) -> Word | None:
        text, style = self.characters[start:end], self._style(start)
        if 10 < (style.degrees - self._turn) % 360 < 350:
            self.slanted += text if before in ("", "glyph") else f" {text}"
            return None
        first, last, x, y = raw.FS_RECTF(), raw.FS_RECTF(), c_double(), c_double()
        raw.FPDFText_GetLooseCharBox(self._text, start, first)
        raw.FPDFText_GetLooseCharBox(self._text, end - 1, last)
        raw.FPDFText_GetCharOrigin(self._text, start, x, y)
        a, b, c, d, e, f = self._upright.get()
        corners = (
            a * first.left + c * first.top,
            a * first.right + c * first.bottom,
            a * last.left + c * last.top,
            a * last.right + c * last.bottom,
        )
        place = (min(corners) + e, max(corners) + e, b * x.value + d * y.value + f)
        return Word(
            text, *place, style.size, start, style.bold, before, False, "", style.layer, style.is_faint
        )

    def _object(self, index: int) -> int:
        item = raw.FPDFText_GetTextObject(self._text, index)
        return addressof(item.contents) if item else 0

    def _matrix(self, index: int) -> Any:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._text, index, matrix)
        return matrix

    def _degrees(self, index: int) -> int:
        matrix = self._matrix(index)
        sign = math.copysign(1, raw.FPDFText_GetFontSize(self._text, index))
        return round(math.degrees(math.atan2(sign * matrix.b, sign * matrix.a))) % 360

    def _style(self, index: int) -> _Style:
        if (address := self._object(index)) not in self._styles:
            item, matrix = raw.FPDFText_GetTextObject(self._text, index), self._matrix(index)
            font = create_string_buffer(128)
            raw.FPDFText_GetFontInfo(self._text, index, font, len(font), None)
            brightness, opacity = drawings.paint(item)
            is_unpainted = raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            self._styles[address] = _Style(
                abs(raw.FPDFText_GetFontSize(self._text, index)) * math.hypot(matrix.c, matrix.d),
                self._degrees(index),
                bool(_BOLD.search(font.value)),
                is_unpainted or brightness > 235 or opacity < 20,
                self.drawn.layers.get(address, 0),
            )
        return self._styles[address]

    def _visible(self, words: list[Word]) -> list[Word]:
        """Leaves out a word whose place is blank when the page is drawn. The text layer of a scan stays."""
        pictures = self.drawn.pictures
        doubtful = {id(w) for w in words if w.is_faint and not any(box.holds(w) for box in pictures)}
        lowest = min((word.layer for word in words), default=0)
        for box, layer, is_dark in self.drawn.areas:
            if is_dark or layer > lowest:
                doubtful.update(id(w) for w in words if (is_dark or layer > w.layer) and box.holds(w))
        if not doubtful or self._turn % 90:
            return words
        scale = min(1.5, _MAX_RENDERED_SIDE / max(self.box))
        rotation = (self._turn - self._page.get_rotation()) % 360
        options: dict[str, Any] = {"scale": scale, "rotation": rotation, "grayscale": True}
        pixels = self._page.render(draw_annots=False, **options).to_numpy()

        def is_blank(word: Word) -> bool:
            # Punctuation lies low or high, so only letters and digits are looked for in the middle alone.
            margin = 0.15 * word.size if any(map(str.isalnum, word.text)) else 0
            inset = (word.right - word.left) / 6
            rows = slice(max(0, int((word.top + margin) * scale)), int((word.bottom - margin) * scale) + 1)
            patch = pixels[
                rows, max(0, int((word.left + inset) * scale)) : int((word.right - inset) * scale) + 1
            ]
            return patch.size > 0 and patch.max() - patch.min() < 8

        return [word for word in words if id(word) not in doubtful or not is_blank(word)]

    def _strike(self, words: list[Word]) -> None:
        for at, start, end in self.drawn.rules.across:
            for word in words:
                if 0.18 * word.size < word.base - at < 0.5 * word.size:
                    word.struck |= min(end, word.right) - max(start, word.left) > 0.6 * (
                        word.right - word.left
                    )

    def _annotated(self, words: list[Word]) -> Iterator[Word]:
        """Marks links and struck words, and yields what was typed into a form's fields."""
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note, rect = raw.FPDFPage_GetAnnot(self._page, index), raw.FS_RECTF()
            kind = raw.FPDFAnnot_GetSubtype(note)
            raw.FPDFAnnot_GetRect(note, rect)
            box = Box(*self._upright.on_rect(rect.left, rect.bottom, rect.right, rect.top))
            if kind == raw.FPDF_ANNOT_LINK and (address := self._address(note)):
                for word in filter(box.holds, words):
                    word.link = address
            elif kind == raw.FPDF_ANNOT_STRIKEOUT:
                for part in self._marked_boxes(note) or [box]:
                    for word in filter(part.holds, words):
                        word.struck = True
            elif kind == raw.FPDF_ANNOT_WIDGET and (value := _value(note)):
                size = max(1, min(11, box.bottom - box.top))
                base = (box.top + box.bottom) / 2 + 0.3 * size
                yield Word(value, box.left, box.right, base, size, len(self.characters), before="gap")
            raw.FPDFPage_CloseAnnot(note)

    def _marked_boxes(self, note: Any) -> list[Box]:
        boxes, quad = [], raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
            raw.FPDFAnnot_GetAttachmentPoints(note, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(Box(*self._upright.on_rect(min(xs), min(ys), max(xs), max(ys))))
        return boxes

    def _address(self, note: Any) -> str:
        action, buffer = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(note)), create_string_buffer(2048)
        raw.FPDFAction_GetURIPath(self._page.pdf, action, buffer, len(buffer))
        address = buffer.value.decode(errors="replace")
        return address if _LINK.fullmatch(address) else ""


def _value(field: Any) -> str:
    if raw.FPDFAnnot_GetFlags(field) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return ""
    if state := _entry(field, b"AS"):
        return "☐" if state == "Off" else "☒"
    return " ".join(_entry(field, b"V").split())


def _entry(note: Any, key: bytes) -> str:
    buffer = (c_ushort * (raw.FPDFAnnot_GetStringValue(note, key, None, 0) // 2))()
    raw.FPDFAnnot_GetStringValue(note, key, buffer, 2 * len(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    # PDFium gives a character beyond the first plane as two.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub(f"[{_BREAKING_HYPHENS}]", "-", text)
    return _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
