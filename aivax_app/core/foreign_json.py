"""Reads JSON and text from outside, so that they can be stored on either database and read back.

A refusal is a ValueError whose text can follow "It": "holds a NUL character…".
"""

import codecs
import re
from typing import Any

import pydantic_core

# The parser stops at 200, and a value is stored inside others.
MAX_DEPTH = 100
# The parser holds the GIL even on a thread, and a parsed value takes up to 30 times the memory of its text.
MAX_VALUES = 500_000

_SLICE_BYTES = 65_536
_HAS_NUL = "holds a NUL character (\\u0000), which cannot be stored"
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"
_UNSTORABLE = re.compile(
    rb"\\u(?i:0000|d[89ab][0-9a-f]{2}(?!\\ud[c-f])|(?<!\\ud[89ab]..\\u)d[c-f][0-9a-f]{2})"
)
_UNSTORABLE_CHARACTER = re.compile("[\x00\ud800-\udfff]")


def strict(body: bytes) -> Any:
    """Refuses JSON that cannot be stored. For a sender who can be shown the error."""
    if len(body) > MAX_VALUES and _has_too_many_values(body):
        raise ValueError(f"holds more than the limit of {MAX_VALUES:,} JSON values")
    if b"\\u0000" in body and b"\\u0000" in _plain_escapes(body):
        raise ValueError(_HAS_NUL)
    try:
        value = pydantic_core.from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise ValueError(_TOO_DEEP) from None
        if half := _UNSTORABLE.search(_plain_escapes(body)):
            raise ValueError(
                f"holds half a surrogate pair ({half[0].decode()}), which is no character"
            ) from None
        raise ValueError(f"is not valid JSON: {error}") from None
    check_depth(value)
    return value


def lenient(body: bytes) -> Any:
    """Repairs bad characters first, for a sender who cannot resend. Phones cut texts in mid-emoji."""
    return strict(repaired(body))


def repaired(body: bytes) -> bytes:
    """With U+FFFD for each NUL and each lone surrogate."""
    changed, count = _UNSTORABLE.subn(rb"\\ufffd", _plain_escapes(body))
    return changed if count else body


def storable(text: str) -> str:
    """PostgreSQL cannot hold NUL, and UTF-8 cannot hold half a surrogate pair."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE_CHARACTER.sub("\ufffd", text)


def check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        inner = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        if not (level := [item for items in inner for item in items if isinstance(item, (dict, list))]):
            return
    raise ValueError(_TOO_DEEP)


def _has_too_many_values(body: bytes) -> bool:
    """Counts the commas and opening brackets outside strings, a slice at a time."""
    count, in_string, is_escaped = 0, False, False
    for start in range(0, len(body), _SLICE_BYTES):
        piece = body[start + is_escaped : start + _SLICE_BYTES].replace(rb"\\", b"")
        is_escaped = piece.endswith(b"\\")
        runs = piece.replace(rb"\"", b"").split(b'"')
        count += sum(map(b"".join(runs[in_string::2]).count, b",[{"))
        if count > MAX_VALUES:
            return True
        in_string ^= len(runs) % 2 == 0
    return False


def _plain_escapes(body: bytes) -> bytes:
    """Respells escaped backslashes, so that every remaining backslash begins an escape."""
    return body.replace(rb"\\", rb"\u005c")
