"""The `{name}` marks in an action's address, headers and body."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

USER_ID = "user.id"
METADATA = "metadata."

ARGUMENT_NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
PATTERN = re.compile(rf"\{{(user\.id|metadata\.[^{{}}\s/?&=#]+|{ARGUMENT_NAME})\}}")


def names_in(text: str) -> list[str]:
    return PATTERN.findall(text)


def whole(text: str) -> str | None:
    """The name, if the text is one placeholder and nothing else."""
    found = PATTERN.fullmatch(text)
    return found[1] if found else None


def is_session(name: str) -> bool:
    return name == USER_ID or name.startswith(METADATA)


def session_values(user_id: str | None, metadata: Mapping[str, str]) -> dict[str, str]:
    """Leaves out blank values, which an API could read as "every customer"."""
    known = {METADATA + key: value for key, value in metadata.items()} | {USER_ID: user_id or ""}
    return {name: value for name, value in known.items() if value.strip()}


def texts_in(value: Any) -> Iterator[str]:
    """Every string of a JSON value, apart from keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
