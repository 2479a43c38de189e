"""Tells what a file is from its content. Its name and its sender's label count for nothing."""

import zipfile
from pathlib import Path
from typing import Literal, NamedTuple

import filetype

Kind = Literal["image", "audio", "video", "document", "other"]

PDF = "application/pdf"
TEXT = "text/plain"
UNKNOWN = "application/octet-stream"

_HEAD_BYTES = 8192
_IMAGES = {f"image/{name}" for name in ("jpeg", "png", "apng", "gif", "webp", "bmp", "tiff", "heic", "avif")}
_OFFICE = {
    "word/document.xml": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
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


def sniff(path: Path) -> Sniffed:
    """Blocks."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PK\x03\x04"):
        return _zipped(path)
    media_type = filetype.guess_mime(head) or ("video/mp4" if head[4:8] == b"ftyp" else UNKNOWN)
    if media_type == PDF:
        return Sniffed("document", PDF)
    # Before the rest, whose signatures are so short that "BMW" would be a bitmap.
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or head.translate(None, _NEVER_IN_TEXT) == head:
        return Sniffed("document", TEXT)
    if media_type in _IMAGES:
        return Sniffed("image", media_type)
    if media_type in _SOUND_ONLY and _is_sound_only(path):
        return Sniffed("audio", _SOUND_ONLY[media_type])
    if media_type.startswith("audio/"):
        return Sniffed("audio", _USUAL_NAMES.get(media_type, media_type))
    return Sniffed("video" if media_type.startswith("video/") else "other", media_type)


def _zipped(path: Path) -> Sniffed:
    try:
        with zipfile.ZipFile(path) as archive:
            found = _OFFICE.keys() & archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        found = set()
    return Sniffed("document", _OFFICE[min(found)]) if found else Sniffed("other", "application/zip")


def _is_sound_only(path: Path) -> bool:
    import av

    try:
        with av.open(str(path)) as container:
            return bool(container.streams.audio) and not container.streams.video
    except av.FFmpegError:
        return False
