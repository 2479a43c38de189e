"""The words that a visitor is asked to allow. Only the arguments' values come from the model."""

import re
import unicodedata
from typing import Any

from aivax_app.gateway.actions import placeholders, request
from aivax_app.gateway.actions.settings import Action

_LONGEST_SENTENCE = 300
# Persian and emoji need these two, and they cannot reorder or hide text.
_JOINERS = "\u200c\u200d"


def of(action: Action, arguments: dict[str, Any]) -> str:
    """Shows every argument that will be sent, each on one line, so that none can pose as another."""
    shown = {
        name: _visible(request.as_text(arguments[name])) for name in action.arguments if name in arguments
    }
    template = " ".join((action.approval_text or "").split())
    headline = placeholders.PATTERN.sub(lambda at: shown.get(at[1], ""), template) or _described(action)
    named = placeholders.names_in(template)
    rest = (f"{_label(action, name)}: {text}" for name, text in shown.items() if name not in named)
    return "\n".join([headline, *rest])


def _described(action: Action) -> str:
    """The description's first sentence. The rest of it is usually advice for the model."""
    sentence = " ".join(re.split(r"(?<=[.!?؟])\s|\n\s*\n", (action.description or "").strip())[0].split())
    return sentence if 0 < len(sentence) <= _LONGEST_SENTENCE else _spaced(action.name)


def _visible(value: str) -> str:
    """Line breaks and invisible characters, such as those that reverse text, are spelt out."""

    def spelt(character: str) -> str:
        is_hidden = unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp") and character not in _JOINERS
        return f"<U+{ord(character):04X}>" if is_hidden else character

    return "".join(map(spelt, re.sub(r"\r?\n", " ⏎ ", value)))


def _label(action: Action, name: str) -> str:
    schema = action.arguments[name]
    return " ".join(((isinstance(schema, dict) and schema.get("title")) or _spaced(name)).split())


def _spaced(name: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()
