"""PPTX: a section for each slide, numbered as a page."""

import re
import zipfile
from collections import defaultdict
from functools import partial
from io import BytesIO
from typing import Any

from aivax_app.media.documents.markup import html_markdown, office_html
from aivax_app.media.documents.sections import MAX_PAGES, Reading, Section, listed, over_limit, tidy

_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
# anydoc does not say where a slide starts, so each is given a first text box that does.
_START = "\ufdd3"
_BOX = """<p:sp xmlns:p="{p}" xmlns:a="{a}">
<p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr>
<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"""


def read(content: bytes) -> Reading:
    slides: list[tuple[str, list[Any]]] = []
    with zipfile.ZipFile(BytesIO(content)) as archive:
        presentation = office_html.xml(archive.read("ppt/presentation.xml"))
    if presentation.find(".//{*}sldId") is None:
        return Reading("", [])
    size = presentation.find("{*}sldSz")
    for block in office_html.read(content, "pptx", _SLIDE.fullmatch, partial(_edit, size)).blocks:
        text = "".join(inline.text or "" for inline in block.content or ())
        if text.startswith(_START):
            slides.append((text.removeprefix(_START), []))
        else:
            slides[-1][1].append(block)
    if len(slides) > MAX_PAGES:
        raise over_limit(MAX_PAGES, "slides")
    reading, left_out = Reading("", []), defaultdict[str, list[int]](list)
    for number, (state, blocks) in enumerate(slides, 1):
        # Speaker notes come as a quotation. They were not written for the audience.
        shown = [block for block in blocks if block.kind != "block_quote"]
        if "hidden" in state:
            left_out["Hidden slides"].append(number)
            continue
        if "unseen" in state:
            left_out["Shapes that are hidden or off the slide"].append(number)
        if len(shown) < len(blocks):
            left_out["Speaker notes"].append(number)
        if text := tidy(html_markdown.markdown(office_html.body(shown))):
            reading.sections.append(Section(text, page=number))
            if number == 1 and text.startswith("## "):
                reading.title = text.partition("\n")[0].removeprefix("## ")
        elif "pictures" in state:
            left_out["Slides with only pictures"].append(number)
    reading.problems = [
        f"{what} were left out: slide{'s' * (len(numbers) > 1)} {listed(numbers)}."
        for what, numbers in sorted(left_out.items())
    ]
    return reading


def _is_outside(shape: Any, size: Any) -> bool:
    corner, extent = shape.find("{*}spPr/{*}xfrm/{*}off"), shape.find("{*}spPr/{*}xfrm/{*}ext")
    if size is None or corner is None or extent is None or corner.getparent().get("rot"):
        return False
    return any(
        not -float(extent.get(f"c{axis}")) <= float(corner.get(axis)) <= float(size.get(f"c{axis}"))
        for axis in "xy"
    )


def _edit(size: Any, slide: Any) -> None:
    unseen = slide.xpath("//*[*/*[local-name() = 'cNvPr'][@hidden = '1' or @hidden = 'true']]")
    unseen += (shape for shape in slide.iterfind("{*}cSld/{*}spTree/{*}sp") if _is_outside(shape, size))
    for shape in dict.fromkeys(unseen):
        shape.getparent().remove(shape)
    for style in slide.iterfind(".//{*}r/{*}rPr"):
        if re.match(r"[1-9]", style.get("baseline", "")):
            office_html.raise_text(style.getparent())
    state = "pictures" if slide.find(".//{*}pic") is not None else "text"
    state = "hidden" if slide.get("show") in ("0", "false") else state
    state += " unseen" * any(shape.find(".//{*}t") is not None for shape in unseen)
    namespace = slide.tag[1:].partition("}")[0]
    box = _BOX.format(p=namespace, a=namespace.replace("presentationml", "drawingml"), text=_START + state)
    slide.find("{*}cSld/{*}spTree").insert(0, office_html.xml(box.encode()))
