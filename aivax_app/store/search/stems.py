"""Which words are forms of one another, by Snowball's stemmers.

An index holds whole words, since the language of an entry is not known. A question's words are stemmed in the
languages that it may be in. The index lists the words that begin alike, and their own stems then decide.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from os.path import commonprefix

import regex

Languages = tuple[str, ...]

_SHORTEST = 3
_USUAL: Languages = ("english", "portuguese", "spanish")

# Frequent words that tell the languages of the Latin script apart, folded.
_MARKS = {
    language: frozenset(words.split())
    for language, words in {
        "english": "the of and is are what how does can you my with for it this which who when where to",
        "portuguese": "o os um uma nao qual quais quanto voce voces meu minha do da em com como posso que de",
        "spanish": "el la los las un una cual cuanto cuando donde puedo mi del en con como es y que de",
        "french": "le la les un une est quel quelle comment combien je vous du des et pour avec que de en",
        "german": "der die das ein eine ist sind wie wer wo wann welche ich sie und mit von fur den nicht",
        "italian": "il lo la gli un una che quanto quale dove posso della di per con sono non",
        "dutch": "het een de is hoe wat waar ik van voor met niet zijn en",
    }.items()
}
_SCRIPTS = {
    language: regex.compile(rf"\p{{{script}}}")
    for language, script in {
        "russian": "Cyrillic",
        "arabic": "Arabic",
        "greek": "Greek",
        "hindi": "Devanagari",
        "tamil": "Tamil",
    }.items()
}
# Terms have lost their accents, which the stemmers need to recognise these endings.
_ENDINGS = {
    language: [(re.compile(f"{ending}$"), spelling) for ending, spelling in endings.items()]
    for language, endings in {
        "portuguese": {
            "c(ao|oes)": "ção",
            "(ao|oes|aes)": "ão",
            "ave(l|is)": "ável",
            "ive(l|is)": "ível",
            "encias?": "ência",
            "ancias?": "ância",
        },
        "spanish": {"cion": "ción"},
        "french": {"ee(s?)": r"ée\1"},
        "russian": {"([ыоеи])и": r"\1й"},
    }.items()
}
_ARABIC_PREFIXES = ("", "ال", "وال", "بال", "لل", "و")


def languages_of(words: Collection[str]) -> Languages:
    """The languages of the Latin script that a question with these terms may be in."""
    counts = {language: len(marks.intersection(words)) for language, marks in _MARKS.items()}
    most = max(counts.values())
    return tuple(language for language, count in counts.items() if count == most) if most else _USUAL


class Forms:
    """The other forms of one word. `term in forms` says whether a term is one."""

    def __init__(self, word: str, languages: Languages = _USUAL) -> None:
        by_script = tuple(language for language, script in _SCRIPTS.items() if script.match(word))
        is_stemmed = word.isalpha() and len(word) >= _SHORTEST
        self._stems = {one: _stem(word, one) for one in by_script or languages if is_stemmed}
        found = {start for one, stem in self._stems.items() for start in _beginnings(word, stem, one)}
        found |= {word} if is_stemmed else set()
        self.beginnings = tuple(sorted(a for a in found if not a.startswith(tuple(found - {a}))))
        """Each form starts with one of these."""

    def __contains__(self, term: str) -> bool:
        return term.startswith(self.beginnings) and any(
            _stem(term, language) == stem for language, stem in self._stems.items()
        )


def _beginnings(word: str, stem: str, language: str) -> list[str]:
    if language == "arabic":
        return [prefix + stem for prefix in _ARABIC_PREFIXES] if len(stem) >= _SHORTEST else []
    found = [commonprefix([word, stem]), stem]  # noqa: RUF071
    if language == "english":
        # "Policy" has the stem "polici", and "hoping" has "hope".
        found += {"i": [f"{stem[:-1]}y"], "e": [f"{stem[:-1]}ing"]}.get(stem[-1:], [])
    return [start for start in found if len(start) >= _SHORTEST and start.isalpha()]


@lru_cache(maxsize=20_000)
def _stem(word: str, language: str) -> str:
    import Stemmer

    for ending, spelling in _ENDINGS.get(language, ()):
        word, changes = ending.subn(spelling, word)
        if changes:
            break
    # A stemmer must not be shared between threads, and costs little to make.
    return Stemmer.Stemmer(language, 0).stemWord(word)
