"""Reads pictures with RapidOCR, whose models come in its package. It runs in a child process."""

import math
from functools import cache
from statistics import median
from typing import TYPE_CHECKING, Any

from aivax_app.media.ocr import pictures

if TYPE_CHECKING:
    from aivax_app.media.documents.pdf.shapes import Rules, Text

UNREADABLE = "[unreadable]"

_SURE = 0.85


def read(content: bytes, numbers: list[int]) -> list[str]:
    """The text of each page, or nothing where too little of it is certain."""
    import numpy as np

    return [_page(np.asarray(picture)[:, :, ::-1]) for picture in pictures.of(content, numbers)]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    class Engine(RapidOCR):
        def recognize_txt(self, img: Any) -> Any:
            """Keeps the phrases with no known letter, such as Arabic ones, which RapidOCR would drop."""
            found: Any = super().recognize_txt(img)
            found.scores = [
                score * bool(text.strip()) for text, score in zip(found.txts, found.scores, strict=True)
            ]
            found.txts = tuple(text.strip() or UNREADABLE for text in found.txts)
            return found

    # Unsure phrases are kept, so that they can be marked.
    options = {"Global.text_score": 0.0, "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    return Engine(params=options | {"Global.log_level": "critical"})


def _page(pixels: Any) -> str:
    import numpy as np

    from aivax_app.media.documents.pdf import layout

    if np.ptp(pixels) < 16:
        return ""
    # A page that lies on its side or upside down is tried each way up.
    for quarters in (0, 1, 3, 2):
        turned = np.ascontiguousarray(np.rot90(pixels, quarters))
        found = _engine()(turned, use_cls=False)
        if getattr(found, "txts", None) is None:
            return ""
        sides = [(math.dist(box[0], box[1]), math.dist(box[0], box[3])) for box in found.boxes]
        is_upright = sum(width for width, _ in sides) > 0.8 * sum(height for _, height in sides)
        sure = sum(max(side) for side, score in zip(sides, found.scores, strict=True) if score >= _SURE)
        if is_upright and sure > 0.7 * sum(map(max, sides)):
            phrases, rules = _straightened(found, turned)
            return layout.written(layout.blocks(phrases, rules, layout.body_size(phrases), has_sizes=False))
    return ""


def _straightened(found: Any, pixels: Any) -> "tuple[list[Text], Rules]":
    """The phrases and rules as a PDF would have them: level, and at about the scale of points."""
    import cv2
    import numpy as np

    from aivax_app.media.documents.pdf.shapes import Text

    height = median(math.dist(box[0], box[3]) for box in found.boxes)
    ink = cv2.adaptiveThreshold(
        cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY),
        255,
        cv2.ADAPTIVE_THRESH_MEAN_C,
        cv2.THRESH_BINARY_INV,
        31,
        20,
    )
    rows, columns = ink.shape

    def turn(degrees: float) -> Any:
        return cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)

    # The page is level when its ink is gathered in the fewest rows.
    points = np.argwhere(ink)[:: 1 + np.count_nonzero(ink) // 50_000, ::-1]

    def sharpness(degrees: float) -> float:
        return float(
            np.square(np.unique((points @ turn(degrees)[1, :2]).round(), return_counts=True)[1]).sum()
        )

    matrix, scale = turn(max((tenths / 10 for tenths in range(-100, 101)), key=sharpness)), 14 / height
    phrases = []
    for box, text, score in zip(found.boxes, found.txts, found.scores, strict=True):
        xs, ys = (box @ matrix[:, :2].T + matrix[:, 2]).T * scale
        size = 10.0 if np.ptp(ys) < 22 else float(np.ptp(ys)) / 1.6
        # The boxes are drawn with a margin.
        margin = min(3, np.ptp(xs) / 4)
        place = (float(xs.min() + margin), float(xs.max() - margin), float(ys.mean()) + 0.3 * size)
        phrases.append(Text(text if score >= _SURE else UNREADABLE, *place, size, len(phrases)))
    return _on_common_baselines(phrases), _rules(cv2.warpAffine(ink, matrix, (columns, rows)), height, scale)


def _on_common_baselines(phrases: "list[Text]") -> "list[Text]":
    from aivax_app.media.documents.pdf.shapes import lines_of

    for line in lines_of(phrases, 0.4):
        base = median(phrase.base for phrase in line)
        for phrase in line:
            phrase.base = base
    return phrases


def _rules(ink: Any, line_height: float, scale: float) -> "Rules":
    import cv2
    import numpy as np

    from aivax_app.media.documents.pdf.drawings import joined
    from aivax_app.media.documents.pdf.shapes import Rule, Rules

    def across(image: Any, length: float) -> list[Rule]:
        thickened = cv2.dilate(image, np.ones((2, 1), np.uint8))
        lines = cv2.morphologyEx(thickened, cv2.MORPH_OPEN, np.ones((1, int(length) + 1), np.uint8))
        boxes = (cv2.connectedComponentsWithStats(lines)[2][1:, :4] * scale).tolist()
        return joined(
            [Rule(top + thick / 2, left, left + long) for left, top, long, thick in boxes if thick < 4]
        )

    return Rules(across(ink, 2.5 * line_height), across(np.ascontiguousarray(ink.T), 1.2 * line_height))
