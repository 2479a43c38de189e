"""Takes secrets out of a line of the server's log.

Our own messages name none. This is for what they quote: a provider's words, a library's error, a traceback.
"""

import re
from collections.abc import Iterable

from aivax_app.core.wire import MASK

_RULES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Only an address's scheme and host stay: a password, a bot's token or a key may be anywhere else.
        (r"://[^\s/]*@", "://"),
        (r"""(://[^\s/?#'"]*)[/?#][^\s'"]+""", r"\1/…"),
        # Every key and token that we make ends in at least 48 characters of base 32.
        (r"[a-z2-7]{48,}", MASK),
        (r"\d{5,16}(?::|%3A)[\w-]{30,}", MASK),
        (r"\b(sk-|Bearer |Basic )[\w.~+/=-]{16,}", rf"\1{MASK}"),
        # Reflex quotes a failed event whole: its cookies, its page's token and whatever was typed.
        (r"(Event\(name='[^']*').*", r"\1)"),
        # Pydantic quotes what it refused, which may be a gateway's settings.
        (r"input_value=.*", f"input_value={MASK}"),
    )
)


def redacted(text: str, known: Iterable[str] = ()) -> str:
    for secret in known:
        text = text.replace(secret, MASK)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text
