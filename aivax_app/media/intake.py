"""Writes an incoming file to a scratch folder, detects its type, and normalises images."""

import asyncio
import hashlib
import unicodedata
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from aivax_app.core.errors import InvalidInput, TooLarge
from aivax_app.media import images
from aivax_app.media.file_types import Kind, sniff
from aivax_app.media.isolation import IsolationFailed, run_isolated

MEGABYTE = 1_000_000
DEFAULT_MAX_MEGABYTES = 25
MAX_NAME_LENGTH = 200

_BUFFER_BYTES = 256 * 1024
_TEXT_DIRECTION = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    kind: Kind
    media_type: str
    size: int
    digest: str
    preview: Path | None = None


def clean_name(name: str) -> str:
    """Removes folders, control characters, and the direction marks that make `gpj.exe` read as `exe.jpg`."""
    last = name.replace("\\", "/").rpartition("/")[2][-4 * MAX_NAME_LENGTH :]
    shown = (" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in last if c not in _TEXT_DIRECTION)
    plain = unicodedata.normalize("NFC", " ".join("".join(shown).split()))
    if len(plain) > MAX_NAME_LENGTH:
        plain = f"{plain[: MAX_NAME_LENGTH - 21]}…{plain[-20:]}"
    return plain if plain.strip(". ") else "file"


def too_large(max_bytes: int) -> TooLarge:
    message = f"The file is larger than the limit of {max_bytes / MEGABYTE:g} MB."
    return TooLarge(message, code="file_too_large")


async def once(content: bytes) -> AsyncIterator[bytes]:
    yield content


async def take(folder: Path, name: str, chunks: AsyncIterator[bytes], max_bytes: int) -> File:
    """Stops reading `chunks` as soon as they pass the limit."""
    path, digest, size, waiting = folder / "original", hashlib.sha256(), 0, list[bytes]()

    def write() -> None:
        with path.open("ab") as file:
            for chunk in waiting:
                digest.update(chunk)
                file.write(chunk)
        waiting.clear()

    written = 0
    async for chunk in chunks:
        size += len(chunk)
        if size > max_bytes:
            raise too_large(max_bytes)
        waiting.append(chunk)
        if size - written >= _BUFFER_BYTES:
            await asyncio.to_thread(write)
            written = size
    if not size:
        raise InvalidInput("The file is empty.", code="file_empty")
    await asyncio.to_thread(write)
    kind, media_type = await sniff(path)
    return File(path, clean_name(name), kind, media_type, size, digest.hexdigest())


async def normalised(file: File) -> File:
    """An image is replaced by a plain copy, beside it. Anything else stays as it is."""
    if file.kind != "image" or file.preview:
        return file
    path, preview = file.path.with_name("image"), file.path.with_name("preview")
    try:
        media_type = await run_isolated(images.normalise, file.path, path, preview, megabytes=2048)
    except IsolationFailed as failure:
        raise InvalidInput(failure.message, code="file_unreadable") from None
    size = (await asyncio.to_thread(path.stat)).st_size
    return replace(file, path=path, media_type=media_type, size=size, preview=preview)
