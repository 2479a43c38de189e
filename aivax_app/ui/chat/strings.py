"""Every word of the chat's interface. A language is one file in `catalogues/`."""

import json
from functools import cache
from pathlib import Path

Strings = dict[str, str]

_FOLDER = Path(__file__).with_name("catalogues")
_FALLBACK = "en"
_WORDED_BY_SERVER = ("problem_", "tool_", "model_", "kind_")
_WORDED_BY_BOTH = ("problem_file_too_large", "problem_file_empty")


def strings_for(language_code: str | None, accept_language: str) -> Strings:
    """The client's language or else the browser's, with English for whatever is missing."""
    for tag in wanted_languages(language_code or accept_language):
        for name in (tag, tag.partition("-")[0]):
            if name in _catalogues():
                return _catalogues()[name]
    return _catalogues()[_FALLBACK]


def for_page(strings: Strings) -> Strings:
    """Each string that is sent adds to the page's weight."""
    return {
        name: wording
        for name, wording in strings.items()
        if name in _WORDED_BY_BOTH or not name.startswith(_WORDED_BY_SERVER)
    }


def wanted_languages(accept_language: str) -> list[str]:
    return [item.partition(";")[0].strip().lower() for item in accept_language.split(",")]


@cache
def _catalogues() -> dict[str, Strings]:
    found = {path.stem.lower(): json.loads(path.read_bytes()) for path in _FOLDER.glob("*.json")}
    return {name: found[_FALLBACK] | strings for name, strings in found.items()}
