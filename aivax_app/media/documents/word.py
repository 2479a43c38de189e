"""DOCX: a section for each heading."""

import re
import zipfile
from io import BytesIO
from typing import Any

from aivax_app.media.documents import prose
from aivax_app.media.documents.markup import html_markdown, office_html
from aivax_app.media.documents.sections import Reading

_TEXT_PARTS = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_OFF = ("0", "false", "off")


def read(content: bytes) -> Reading:
    runs = _Runs(content)
    document = office_html.read(content, "docx", _TEXT_PARTS.fullmatch, runs.edit)
    blocks = list(html_markdown.blocks(office_html.body(document.blocks, document.notes)))
    # anydoc gives the style Title the level of Heading 1.
    reading = prose.outlined((0 if level and text in runs.titles else level, text) for level, text in blocks)
    if runs.has_hidden:
        reading.problems.append("Hidden text was left out.")
    if not reading.sections and runs.has_pictures:
        reading.problems.append("It holds only pictures.")
    return reading


class _Runs:
    """Removes hidden text and marks raised text, whether it is set so directly or by a style."""

    def __init__(self, content: bytes) -> None:
        self.titles: set[str] = set()
        self.has_hidden = self.has_pictures = self._has_backdrop = False
        self._styles: dict[str | None, Any] = {}
        with zipfile.ZipFile(BytesIO(content)) as archive:
            if "word/styles.xml" in archive.namelist():
                styles = office_html.xml(archive.read("word/styles.xml")).iterfind("{*}style")
                self._styles = {_attribute(style, "styleId"): style for style in styles}

    def edit(self, root: Any) -> None:
        self.has_pictures |= root.find(".//{*}drawing") is not None
        self._has_backdrop = next(root.iter("{*}background", "{*}anchor", "{*}pict"), None) is not None
        for paragraph in list(root.iter("{*}p")):
            style = self._styles.get(_value(paragraph, "{*}pPr/{*}pStyle"))
            for run in paragraph.xpath("(. | */. | */*[local-name() = 'sdtContent'])/*[local-name() = 'r']"):
                self._edit_run(run, style)
            # Word stores the names of its own styles in English, whatever its language.
            if style is not None and (_value(style, "{*}name") or "").lower() == "title":
                self.titles.add(" ".join("".join(paragraph.itertext("{*}t", with_tail=False)).split()))

    def _edit_run(self, run: Any, paragraph_style: Any) -> None:
        sources = [run, self._styles.get(_value(run, "{*}rPr/{*}rStyle")), paragraph_style]
        if self._setting(sources, "vanish") not in (None, *_OFF) or self._is_white_on_white(sources):
            self.has_hidden |= bool((run.findtext("{*}t") or "").strip())
            # The marks of a field stay, or its other runs would be misread.
            run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")
        elif self._setting(sources, "vertAlign") == "superscript" or re.fullmatch(
            r"[4-9]|[1-9]\d+", self._setting([run], "position") or ""
        ):
            office_html.raise_text(run)

    def _is_white_on_white(self, sources: list[Any]) -> bool:
        """Only in plain body text. A table, a shape or a style may put a colour behind it."""
        if (_value(sources[0], "{*}rPr/{*}color") or "").lower() != "ffffff" or self._has_backdrop:
            return False
        paragraph = sources[0].getparent()
        is_plain = paragraph.getparent().tag.endswith("}body") and all(one is None for one in sources[1:])
        return is_plain and not paragraph.xpath(".//*[local-name() = 'shd' or local-name() = 'highlight']")

    def _setting(self, sources: list[Any], name: str) -> str | None:
        for source in sources:
            for _ in range(10):
                if source is None:
                    break
                if (value := _value(source, f"{{*}}rPr/{{*}}{name}")) is not None:
                    return value
                source = self._styles.get(_value(source, "{*}basedOn"))
        return None


def _value(parent: Any, path: str) -> str | None:
    found = parent.find(path)
    return None if found is None else _attribute(found, "val") or "on"


def _attribute(element: Any, name: str) -> str | None:
    """In the element's own namespace, which is another one in Strict files."""
    return element.get(f"{element.tag.partition('}')[0]}}}{name}")
