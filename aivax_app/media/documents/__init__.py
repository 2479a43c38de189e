"""The text of a document: PDF, DOCX, PPTX, HTML, Markdown, plain text, CSV or XLSX."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from aivax_app.media.documents.formats import parse
from aivax_app.media.documents.sections import MAX_BYTES, SECONDS, Reading, Section, Unreadable
from aivax_app.media.isolation import IsolationFailed, run_isolated

if TYPE_CHECKING:
    from aivax_app.media.ocr.scans import Ocr

__all__ = ["MAX_BYTES", "Reading", "Section", "Unreadable", "read"]


async def read(path: Path, name: str, ocr: "Ocr | None" = None) -> Reading:
    """Raises `Unreadable`. The content decides the format; `name` only tells kinds of text apart."""
    try:
        if ocr:
            return await ocr.read(parse, await asyncio.to_thread(Path(path).read_bytes), name, "", "")
        return await run_isolated(_read_file, path, name, seconds=SECONDS)
    except IsolationFailed as failure:
        code = "damaged" if failure.code == "crashed" else "too_large"
        raise Unreadable(failure.message, code=code) from None


def _read_file(path: Path, name: str) -> Reading:
    with Path(path).open("rb") as file:
        return parse(file.read(MAX_BYTES + 1), name)
