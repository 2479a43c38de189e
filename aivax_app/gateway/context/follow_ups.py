"""What a follow-up such as "How much does it cost?" is about, told without a call to a model."""

import regex

from aivax_app.knowledge.search import Background
from aivax_app.store.search.search_terms import fold, is_filler, terms

_MOST_EARLIER = 3
_EARLIER_LENGTH = 200
_ANSWER_LENGTH = 150
# A message that says more has room to name what its pronoun stands for.
_MOST_WORDS_WITH_PRONOUN = 4

# All these words are folded.
_PRONOUNS = """
it its they them their he him his she her that those this these one ones same
ele ela eles elas dele dela deles delas nele nela isso isto disso nisso esse essa esses essas desse dessa
nesse nessa aquele aquela mesmo mesma eso esto ese esa esos esas ello ella ellos ellas mismo misma
ihn ihm dieser diese dieses davon dafur dazu elle elles cela celui celle esso questo questa quello quella
он она оно они его ее их это этот эта هو هي هذا هذه ذلك
"""
# They ask about something without saying what.
_ASPECTS = """
much many long big heavy tell know want need get more else other another again explain details example cost
costs price prices size sizes weight weigh colour colours color colors available stock
quanta quantos quantas custa custam custo preco precos valor fica sai tamanho tamanhos peso pesa cor cores
disponivel estoque fale fala diga quero saber sobre detalhes exemplo outro outra
cuesta cuestan precio vale tamano talla colores disponible mas otro otra
wie viel kostet kosten preis das combien ca coute prix quel est le costa prezzo сколько стоит цена كم السعر
"""
_PLEASANTRIES = """
hi hello hey ok okay yes thanks thank great good nice cool bye oi ola sim nao obrigado obrigada valeu legal
certo otimo bom boa dia tarde noite tchau hola si gracias adios
"""
_POINTS_BACK = regex.compile(
    rf"\b({'|'.join(_PRONOUNS.split())})\b|[它他她这那這]|それ|その|これ|この|그것|그거"
)
_NO_SUBJECT = frozenset(f"{_PRONOUNS} {_ASPECTS} {_PLEASANTRIES}".split())
_SMALL_TALK = frozenset(_PLEASANTRIES.split())
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_UNSPACED_ASPECTS = regex.compile(r"多少[钱錢]?|[价價]格|いくら(ですか)?|얼마(예요|인가요|입니까)?")


def background(message: str, earlier: list[str], answer: str) -> Background | None:
    """The user's `earlier` messages, back to the last one that named its subject.

    The start of the last `answer` joins them if the message needs a subject, which that may have brought in.
    """
    if _is_small_talk(message):
        return None
    kept: list[str] = []
    for text in reversed(earlier):
        if not _is_small_talk(text):
            kept.insert(0, text[:_EARLIER_LENGTH])
            if len(kept) == _MOST_EARLIER or not _lacks_subject(text):
                break
    is_needed = _lacks_subject(message)
    text = "\n".join([*kept, answer[:_ANSWER_LENGTH] if is_needed else ""]).strip()
    # Words such as "how much" would match every price, whatever it is the price of.
    keywords = [word for word in f"{message}\n{text}".split() if not (is_needed and _is_general(word))]
    return Background(text, is_needed, " ".join(keywords)) if text else None


def _is_general(word: str) -> bool:
    return _words(word) <= _NO_SUBJECT and not any(map(str.isdigit, word))


def _words(message: str) -> set[str]:
    return {term for term in terms(message, variants=False) if not is_filler(term)}


def _is_small_talk(message: str) -> bool:
    return bool(words := _words(message)) and words <= _SMALL_TALK


def _lacks_subject(message: str) -> bool:
    named = _words(_UNSPACED_ASPECTS.sub(" ", message)) - _NO_SUBJECT
    # In a script without spaces, each character starts a term, and a word has about two.
    count = sum(0.5 if _UNSPACED.match(term) else 1 for term in named)
    return count <= (_MOST_WORDS_WITH_PRONOUN if _POINTS_BACK.search(fold(message)) else 0)
