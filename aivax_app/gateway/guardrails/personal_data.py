"""Finds card numbers and the like in text. The libraries that verify them are imported on first use."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence

from aivax_app.gateway.guardrails.settings import Kind

Spans = Iterator[tuple[int, int]]

# In the order of the search: an address may hold digits, and an IBAN what looks like a card.
PLACEHOLDERS: dict[Kind, str] = {
    "Email": "[e-mail removed]",
    "Iban": "[IBAN removed]",
    "Card": "[card removed]",
    "Cpf": "[CPF removed]",
    "Phone": "[phone removed]",
}

# A tool's result is often JSON, where the letter of such an escape would seem part of the next word.
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_SEPARATOR = r"[\s.\-\u2010-\u2015\u200b-\u200f\u2060\u2212\u30fc\uff0d\uff0e]"
_DIGITS = re.compile(r"\d+")
_LONG_NUMBER = re.compile(rf"\d(?:{_SEPARATOR}{{0,3}}\d){{12,}}")
# By the first digit. No network begins with another, and most timestamps and barcodes do.
_CARD_LENGTHS = {2: (16,), 3: (14, 15, 16, 19), 4: (13, 16, 19), 5: (16, 18, 19), 6: (16, 17, 18, 19)}
_LONGEST_CARD = 19
# Only Mir and Mastercard begin with 2. A list of years does too.
_TWO_SERIES = range(2200, 2721)
_IBAN = re.compile(
    r"(?<![A-Za-z0-9])(?=([A-Za-z]{2}\s?[0-9]{2}(?:[\s.-]{0,3}[A-Za-z0-9]){11,30})(?![A-Za-z0-9]))"
)
_WORD = re.compile(r"[A-Za-z0-9]+")
_CPF = re.compile(r"(?<![\d+])\d{3}[-.\s]?\d{3}[-.\s]?\d{3}\s?[-./\u2013]?\s?\d{2}(?!\d)")
# Thai, Japanese, Chinese and Korean words touch an address, so it ends where the script changes.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_EMAIL = re.compile(
    rf"(?:(?:[^\W{_UNSPACED}]|[.%+'-]){{1,64}}|[{_UNSPACED}]{{1,64}})[@\uff20](?:[\w-]{{1,63}}\.){{1,8}}"
    rf"(?:[^\W\d_{_UNSPACED}]{{2,24}}|[{_UNSPACED}]{{2,24}})"
)
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".avif", ".svg")
_MAY_BE_A_PHONE = re.compile(r"\d(?:\D{0,3}\d){6}")


def removed(text: str, kinds: Collection[Kind], phone_regions: Sequence[str] = ()) -> str:
    """Blocks: call it on a thread."""
    finders: dict[Kind, Callable[[str], Spans]] = {
        "Email": _emails,
        "Iban": _ibans,
        "Card": _cards,
        "Cpf": _cpfs,
        "Phone": lambda text: _phones(text, phone_regions),
    }
    for kind, placeholder in PLACEHOLDERS.items():
        if kind in kinds:
            text = _replaced(text, finders[kind](_ESCAPED_SPACE.sub("  ", text)), placeholder)
    return text


def _replaced(text: str, spans: Spans, placeholder: str) -> str:
    """Spans that overlap get one placeholder."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], placeholder]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _emails(text: str) -> Spans:
    found = _EMAIL.finditer(text) if "@" in text or "\uff20" in text else ()
    # Shops name their sharper pictures like logo@2x.png.
    return (match.span() for match in found if not match[0].lower().endswith(_PICTURES))


def _ibans(text: str) -> Spans:
    for match in _IBAN.finditer(text):
        import validators

        # The words after an IBAN look like more of it, so each word is tried as its last.
        code = ""
        for word in _WORD.finditer(text, *match.span(1)):
            code += word[0]
            if len(code) >= 15 and validators.iban(code.upper()):
                yield match.start(), word.end()
                break


def _cards(text: str) -> Spans:
    """A card may run on into its date or another number, so it is looked for from each group of digits."""
    for run in _LONG_NUMBER.finditer(text):
        groups = list(_DIGITS.finditer(text, *run.span()))
        is_phone = text[run.start() - 1 : run.start()] == "+"
        for index, first in enumerate(groups):
            # Short groups are a list of numbers, unless the whole run is one card that was spelt out.
            is_spelt_out = len(first[0]) < 4
            if is_spelt_out and (index or is_phone):
                continue
            digits = ""
            for last in groups[index : index + _LONGEST_CARD]:
                digits += last[0]
                if len(digits) > _LONGEST_CARD:
                    break
                if (last is groups[-1] or not is_spelt_out) and _is_card(digits):
                    yield first.start(), last.end()


def _is_card(digits: str) -> bool:
    import validators

    if int(digits[0]) == 2 and int(digits[:4]) not in _TWO_SERIES:
        return False
    return len(digits) in _CARD_LENGTHS.get(int(digits[0]), ()) and bool(validators.card_number(digits))


def _cpfs(text: str) -> Spans:
    for match in _CPF.finditer(text):
        from validate_docbr import CPF

        if CPF().validate("".join(str(int(one)) for one in match[0] if one.isdecimal())):
            yield match.span()


def _phones(text: str, regions: Sequence[str]) -> Spans:
    if not _MAY_BE_A_PHONE.search(text):
        return
    from phonenumbers import PhoneNumberMatcher

    for region in regions or [None]:
        # By default it gives up after some failures, and would miss a number that follows many others.
        for match in PhoneNumberMatcher(text, region, max_tries=sys.maxsize):
            yield match.start, match.end
