"""Reads a Word or PowerPoint file as HTML, with anydoc.

anydoc does not report that text is hidden or raised, so the file's XML is edited before it reads it.
"""

import re
import zipfile
from collections.abc import Callable, Iterable
from html import escape
from io import BytesIO
from typing import Any, Literal

import anydoc
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from aivax_app.media.documents.markup import html_markdown
from aivax_app.media.documents.sections import Unreadable

_RAISE, _LOWER, _TAB = "\ufdd1", "\ufdd2", "\ufdd4"
_LIST_TYPES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def xml(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))


def raise_text(run: Any) -> None:
    for text in run.iterfind("{*}t"):
        text.text = f"{_RAISE}{text.text or ''}{_LOWER}"


def _mark_tabs(root: Any) -> None:
    """anydoc would turn them into spaces."""
    for tab in root.findall(".//{*}r/{*}tab"):
        tab.tag, tab.text = etree.QName(etree.QName(tab).namespace, "t").text, "\t"
    for text in root.iter("{*}t"):
        text.text = (text.text or "").replace("\t", _TAB)


def read(
    content: bytes, kind: Literal["docx", "pptx"], parts: Callable[[str], Any], edit: Callable[[Any], None]
) -> anydoc.Document:
    """Calls `edit` on the XML of each part whose name `parts` accepts."""
    edited = BytesIO()
    with zipfile.ZipFile(BytesIO(content)) as source, zipfile.ZipFile(edited, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            part = b"" if "/media/" in name else source.read(name)
            if parts(name):
                edit(root := xml(part))
                _mark_tabs(root)
                part = etree.tostring(root, encoding="utf-8")
            target.writestr(name, part)
    try:
        return anydoc.to_document(edited.getvalue(), kind)
    except anydoc.ResourceLimitError:
        raise Unreadable("The file is too large to read. Split it.", code="too_large") from None


def body(blocks: Iterable[anydoc.Block], notes: Iterable[anydoc.Note] = ()) -> Any:
    writer = _Writer(notes)
    html = writer.blocks(blocks).replace(_LOWER + _RAISE, "")
    html = html.replace(_RAISE, "<sup>").replace(_LOWER, "</sup>").replace("</del><del>", "")
    # Numbers that only a tab parts would read as one, such as "1 200".
    html = re.sub(rf"(?<=\d) *{_TAB}[ {_TAB}]*(?=\d)", "; ", html).replace(_TAB, " ")
    return html_markdown.parsed(f"<body>{html}</body>").body


class _Writer:
    def __init__(self, notes: Iterable[anydoc.Note]) -> None:
        self._notes = {note.id: note for note in notes}

    def blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if block.table:
            return self._table(block.table)
        if block.list:
            return self._list(block.list)
        if block.text:
            tag = "pre" if block.kind == "code_block" else "p"
            return f"<{tag}>{escape(block.text)}</{tag}>"
        if block.blocks:
            return self.blocks(block.blocks)
        tag = f"h{block.level}" if block.kind == "heading" else "p"
        return f"<{tag}>{self._inlines(block.content)}</{tag}>"

    def _list(self, listed: anydoc.List) -> str:
        tag = "ul" if listed.marker == "bullet" else "ol"
        items = "".join(
            (f'<li data-label="{escape(item.marker_label)}">' if item.marker_label else "<li>")
            + f"{self.blocks(item.blocks)}</li>"
            for item in listed.items
        )
        return f'<{tag} start="{listed.start}" type="{_LIST_TYPES.get(listed.marker, 1)}">{items}</{tag}>'

    def _table(self, table: anydoc.Table) -> str:
        html = ""
        for number, slots in enumerate(table.grid):
            tag = "th" if number < table.header_rows else "td"
            cells = (
                f"<{tag} colspan={cell.col_span} rowspan={cell.row_span}>{self.blocks(cell.blocks)}</{tag}>"
                for slot in slots
                if (cell := slot.cell)
            )
            html += f"<tr>{''.join(cells)}</tr>"
        return f"<table>{html}</table>"

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.target:
            address = "" if inline.target.kind == "anchor" else inline.target.value
            return f'<a href="{escape(address)}">{self._inlines(inline.content)}</a>'
        if note := self._notes.pop(inline.note_id or "", None):
            # In place, so that a condition is in the same passage as the price that it limits.
            words = " ".join(self._inlines(block.content) for block in note.blocks)
            return f" [Note: {words.strip()}]"
        if inline.kind == "line_break":
            return "<br>"
        if inline.kind == "checkbox":
            return "[x] " if inline.checked else "[ ] "
        text = escape(inline.text or "")
        return f"<del>{text}</del>" if inline.style and inline.style.strike else text
