"""Detects a file's type from its content, ignoring its name and its declared type."""

import asyncio
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import filetype

from aivax_app.media.isolation import IsolationFailed, run_isolated

Kind = Literal["image", "audio", "video", "document", "other"]

PDF = "application/pdf"
TEXT = "text/plain"
UNKNOWN = "application/octet-stream"

_ZIP = "application/zip"
_HEAD_BYTES = 8192
_IMAGES = {f"image/{name}" for name in ("jpeg", "png", "apng", "gif", "webp", "bmp", "tiff", "heic", "avif")}
_OFFICE = {
    "word/document.xml": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "ppt/presentation.xml": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "xl/workbook.xml": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# Browsers and phones record sound in these too.
_SOUND_ONLY = {
    "video/webm": "audio/webm",
    "video/x-matroska": "audio/webm",
    "video/mp4": "audio/mp4",
    "video/quicktime": "audio/mp4",
    "video/3gpp": "audio/3gpp",
}
_USUAL_NAMES = {"audio/x-wav": "audio/wav", "audio/x-flac": "audio/flac", "audio/m4a": "audio/mp4"}
_NEVER_IN_TEXT = bytes([*range(7), *range(14, 26), *range(28, 32)])


class Sniffed(NamedTuple):
    kind: Kind
    media_type: str


async def sniff(path: Path) -> Sniffed:
    sniffed = await asyncio.to_thread(_by_signature, path)
    with suppress(IsolationFailed):
        if sniffed.media_type == _ZIP and (office := await run_isolated(_office_type, path)):
            return Sniffed("document", office)
        if sniffed.media_type in _SOUND_ONLY and await run_isolated(_is_sound_only, path):
            return Sniffed("audio", _SOUND_ONLY[sniffed.media_type])
    return sniffed


def _by_signature(path: Path) -> Sniffed:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PK\x03\x04"):
        return Sniffed("other", _ZIP)
    media_type = filetype.guess_mime(head) or ("video/mp4" if head[4:8] == b"ftyp" else UNKNOWN)
    if media_type == PDF:
        return Sniffed("document", PDF)
    # Text is tested first: other signatures are so short that a text starting "BMW" would be a bitmap.
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or head.translate(None, _NEVER_IN_TEXT) == head:
        return Sniffed("document", TEXT)
    if media_type in _IMAGES:
        return Sniffed("image", media_type)
    if media_type.startswith("audio/"):
        return Sniffed("audio", _USUAL_NAMES.get(media_type, media_type))
    return Sniffed("video" if media_type.startswith("video/") else "other", media_type)


def _office_type(path: Path) -> str | None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return next((_OFFICE[name] for name in archive.namelist() if name in _OFFICE), None)
    return None


def _is_sound_only(path: Path) -> bool:
    import av
    from av.error import FFmpegError
    from av.stream import Disposition

    options = {"format_whitelist": "matroska,mov", "protocol_whitelist": "none"}
    with (
        suppress(FFmpegError),
        path.open("rb") as file,
        av.open(file, "r", container_options=options, metadata_errors="replace") as container,
    ):
        cover = Disposition.attached_pic
        return all(stream.disposition & cover for stream in container.streams.video)
    return False
