"""PPTX: a section for each slide, numbered as a page."""

import re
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
    for block in office_html.read(content, "pptx", _SLIDE.fullmatch, _edit).blocks:
        text = "".join(inline.text or "" for inline in block.content or ())
        if text.startswith(_START):
            slides.append((text.removeprefix(_START), []))
        else:
            slides[-1][1].append(block)
    if len(slides) > MAX_PAGES:
        raise over_limit(MAX_PAGES, "slides")
    reading, left_out = (
        Reading("", []),
        {"Hidden slides": [], "Slides with only pictures": [], "Speaker notes": []},
    )
    for number, (state, blocks) in enumerate(slides, 1):
        # Speaker notes come as a quotation. They were not written for the audience.
        shown = [block for block in blocks if block.kind != "block_quote"]
        if state == "hidden":
            left_out["Hidden slides"].append(number)
            continue
        if len(shown) < len(blocks):
            left_out["Speaker notes"].append(number)
        if text := tidy(html_markdown.markdown(office_html.body(shown))):
            reading.sections.append(Section(text, page=number))
            if number == 1 and text.startswith("## "):
                reading.title = text.partition("\n")[0].removeprefix("## ")
        elif state == "pictures":
            left_out["Slides with only pictures"].append(number)
    reading.problems = [
        f"{what} were left out: slide{'s' * (len(numbers) > 1)} {listed(numbers)}."
        for what, numbers in left_out.items()
        if numbers
    ]
    return reading


def _edit(slide: Any) -> None:
    for shape in slide.xpath("//*[*/*[local-name() = 'cNvPr'][@hidden = '1' or @hidden = 'true']]"):
        shape.getparent().remove(shape)
    for style in slide.iterfind(".//{*}r/{*}rPr"):
        if re.match(r"[1-9]", style.get("baseline", "")):
            office_html.raise_text(style.getparent())
    state = "pictures" if slide.find(".//{*}pic") is not None else "text"
    state = "hidden" if slide.get("show") in ("0", "false") else state
    namespace = slide.tag[1:].partition("}")[0]
    box = _BOX.format(p=namespace, a=namespace.replace("presentationml", "drawingml"), text=_START + state)
    slide.find("{*}cSld/{*}spTree").insert(0, office_html.xml(box.encode()))
