"""The bytes behind an OpenAI content part: a data URL, bare base64 or a public address."""

import asyncio
import binascii
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from aivax_app.core import outbound
from aivax_app.core.errors import InvalidInput
from aivax_app.core.messages import Part
from aivax_app.media import intake

FETCH_SECONDS = 30

_NAMES = {"image_url": "image", "input_audio": "audio", "video_url": "video", "file": "file"}
_FIELDS = ("url", "data", "file_data", "file_url")
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def _payload(part: Part) -> str:
    given = getattr(part, part.type)
    return next((given[field] for field in _FIELDS if given.get(field) and isinstance(given[field], str)), "")


def _is_address(payload: str) -> bool:
    return payload[:20].lstrip().lower().startswith(("http://", "https://"))


def name_of(part: Part) -> str:
    name, payload = getattr(part, part.type).get("filename"), _payload(part)
    if not name and _is_address(payload):
        try:
            name = unquote(urlsplit(payload[:2048]).path.rpartition("/")[2])
        except ValueError:
            name = None
    return intake.clean_name(str(name or _NAMES[part.type]))


async def take(part: Part, folder: Path, max_bytes: int) -> intake.File:
    """Raises `TooLarge`, or `InvalidInput` if there is nothing to take."""
    payload = _payload(part)
    if _is_address(payload):
        content = await _fetched(payload.strip(), max_bytes)
    elif payload:
        content = await asyncio.to_thread(decoded, payload)
    else:
        raise unreadable(part)
    return await intake.take(folder, name_of(part), intake.once(content), max_bytes)


def unreadable(part: Part) -> InvalidInput:
    """The error for a part with no payload. It gives the stored reason, if the part has one."""
    reason = (part.file or {}).get("error") or "It has no content."
    return InvalidInput(str(reason)[:300], code="file_unreadable")


async def _fetched(url: str, max_bytes: int) -> bytes:
    try:
        reply = await outbound.fetch(
            url, reach=outbound.Reach.PUBLIC, seconds=FETCH_SECONDS, max_bytes=max_bytes
        )
        return reply.expect_ok().body
    except outbound.FetchFailed as failure:
        raise InvalidInput(f"It could not be downloaded. {failure}", code="file_unreadable") from None


def decoded(payload: str) -> bytes:
    """Takes base64 as encoders write it: in lines or not, padded or not, in either alphabet."""
    if payload[:20].lstrip().lower().startswith("data:"):
        header, _, payload = payload.partition(",")
        if not header.rstrip().lower().endswith(";base64"):
            return unquote_to_bytes(payload)
    try:
        plain = payload.encode("ascii").translate(_FROM_URL_SAFE, b" \t\r\n").rstrip(b"=")
        return binascii.a2b_base64(plain + b"=" * (-len(plain) % 4), strict_mode=True)
    except ValueError:
        raise InvalidInput("Its data is not valid base64.", code="file_unreadable") from None


def data_url(path: Path, media_type: str) -> str:
    """Reads the file, so call it on a thread. The same goes for `encoded`."""
    return f"data:{media_type};base64,{encoded(path)}"


def encoded(path: Path) -> str:
    return binascii.b2a_base64(path.read_bytes(), newline=False).decode()
