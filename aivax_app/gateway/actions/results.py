"""What the model reads of an API's reply."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from aivax_app.core import foreign_json
from aivax_app.core.outbound import Fetched
from aivax_app.core.wire import MASK
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.tools.tool import MAX_RESULT_BYTES, ToolFailed

_QUOTED_LENGTH = 500
_CREDENTIAL_NAME = re.compile("auth|key|token|secret|cookie|pass", re.IGNORECASE)
_SCHEME = re.compile(r"^(bearer|basic|token|api-?key|key) +", re.IGNORECASE)
# Masking anything shorter would garble ordinary words and numbers.
_SHORTEST_SECRET = 6
_LONGEST_PLAIN_HEADER = 19


def secrets_among(headers: Mapping[str, str]) -> list[str]:
    """A header such as a version's date is no secret, and may be in the reply for other reasons."""
    secrets: list[str] = []
    for name, value in headers.items():
        if _CREDENTIAL_NAME.search(name):
            secrets.append(value.rpartition(" ")[2])
        elif len(value) > _LONGEST_PLAIN_HEADER and name.lower() not in ("accept", "content-type"):
            secrets.append(value)
    return secrets


def masked(text: str, secrets: Iterable[str]) -> str:
    """APIs quote a key in their errors, and some echo the whole request."""
    keys = {key for secret in secrets for key in (secret, _SCHEME.sub("", secret))}
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= _SHORTEST_SECRET:
            text = re.sub("".join(map(_spellings, key)), MASK, text)
    return text


def _spellings(character: str) -> str:
    """A pattern. Each library chooses which characters to escape in JSON or an address, and in which case."""
    if character.isascii() and character.isalnum():
        return character
    in_address = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    escapes = (in_address, f"\\u{ord(character):04x}", json.dumps(character)[1:-1].replace("/", "\\/"))
    return f"(?i:{'|'.join(map(re.escape, dict.fromkeys([*escapes, character])))})"


def of(action: Action, reply: Fetched, secrets: list[str]) -> str:
    """May be slow: call it on a thread."""
    text = masked(reply.text, secrets)
    if not reply.ok:
        raise _failure(action, reply, text[:_QUOTED_LENGTH])
    done = f"The request succeeded, with status {reply.status}."
    if not text.strip():
        return done
    try:
        return _picked(action, reply, text)
    except ToolFailed as failure:
        # A model that is told of a failure would do it again.
        if action.writes:
            return f"{done} Its reply cannot be shown. {failure.cause}"
        raise


def _failure(action: Action, reply: Fetched, quoted: str) -> ToolFailed:
    cause = f"It answered with status {reply.status}: {quoted}"
    told = f"the API answered with status {reply.status}."
    if reply.status >= 500 or reply.status < 400:
        was_refused = reply.status in (301, 307, 308, 501)
        return (
            ToolFailed.perhaps(told, cause) if action.writes and not was_refused else ToolFailed(told, cause)
        )
    # The reason for a refusal helps the user, unless it is about our credentials or is a whole page.
    is_useful = reply.status not in (401, 407) and reply.media_type != "text/html"
    return ToolFailed(f"{told} {quoted}".strip() if is_useful else told, cause)


def _picked(action: Action, reply: Fetched, text: str) -> str:
    if action.result_path:
        value = _search(action.result_path, text)
        text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    elif b"\x00" in reply.body[:1000] and not reply.encoding.lower().startswith("utf-16"):
        raise ToolFailed("the reply is a file, which you cannot read.", "The reply is not text.")
    if len(text.encode(errors="replace")) > MAX_RESULT_BYTES:
        raise ToolFailed(
            f"the result is larger than the limit of {MAX_RESULT_BYTES:,} bytes. Ask for less.",
            "The result is too large. Set a resultPath that keeps less.",
        )
    return text


def _search(path: str, text: str) -> Any:
    import jmespath

    # Neither error falls back to the whole reply, or quotes it: the path may be there to hide a part.
    try:
        reply = foreign_json.lenient(text.encode())
    except ValueError:
        raise ToolFailed("the reply could not be read.", "resultPath needs a reply in JSON.") from None
    try:
        return jmespath.search(path, reply)
    except (ValueError, TypeError, RecursionError) as error:
        cause = f"resultPath does not fit the reply ({type(error).__name__})."
        raise ToolFailed("the reply could not be read.", cause) from None
