"""Parses and matches the origins that may frame a chat or serve its images."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

_HOST = re.compile(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*")
# Stricter than a browser, so that the two cannot disagree about the host.
_ORIGIN = re.compile(r"(https?://[a-z0-9_.-]+(?::\d+)?)(?:[/?]|\Z)")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def origins(entries: list[str]) -> list[str]:
    words = [word for entry in entries for word in re.split(r"[\s,]+", entry) if word]
    return list(dict.fromkeys(map(_origin, words)))


def admits(allowed: list[str], site: str) -> bool:
    """Matches as browsers do for `frame-ancestors`: an http entry also allows https."""
    twins = (site, site.replace("https://", "http://", 1))
    return any(fnmatchcase(twin, entry) for entry in allowed for twin in twins)


def serves_image(allowed: Sequence[str], address: str) -> bool:
    """Only such an image is loaded, since a model could leak secrets in an image's address."""
    origin = _ORIGIN.match(address.lower())
    return origin is not None and any(fnmatchcase(origin[1], entry) for entry in allowed)


def _origin(pasted: str) -> str:
    if pasted == "*":
        return pasted
    refusal = ValueError(f"{pasted[:100]} is not a site's address, such as https://shop.example.com.")
    try:
        parts = urlsplit(pasted if "://" in pasted else f"//{pasted}")
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
    except ValueError:
        raise refusal from None
    scheme = parts.scheme or ("http" if host in ("localhost", "127.0.0.1") else "https")
    if scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host):
        raise refusal
    return f"{scheme}://{host}" + (f":{port}" if port and port != _DEFAULT_PORTS[scheme] else "")
