"""How struck text, raised text and links are written, in every format."""

import re

_READS_THE_SAME = re.compile(r"st|nd|rd|th|[oaºª°®™*†‡]+|\[.*", re.S)


def struck(text: str) -> str:
    return re.sub(r"\S(.*\S)?", lambda line: f"~~{line[0].replace('~~', '')}~~", text)


def raised(text: str) -> str:
    """Keeps the cents of a price, or a note's number, apart from the number before it."""
    words = text.strip()
    if not words or _READS_THE_SAME.fullmatch(words):
        return text
    return text.replace(words, f"^({words})" if " " in words else f"^{words}")


def lowered(text: str) -> str:
    return text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def linked(text: str, address: str) -> str:
    words = text.strip()
    if not words or not address or words == re.sub("^(mailto|tel):", "", address):
        return text
    address = address.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return text.replace(words, f"[{' '.join(words.split())}]({address})")
