"""Fixed words for "I do not know" and "I cannot help", in the language that a message seems to be in.

They are for a model that gives no words of its own, and for the built-in one, whose words cannot be trusted.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    name: str
    decline: str
    offer: str
    refusal: str
    clues: str
    """A pattern for its commonest words, and for letters that its neighbours lack."""


LANGUAGES = {
    "en": Language(
        "English",
        "Sorry, I don't have that information.",
        "You can ask to talk to a person.",
        "Sorry, I can't help with that.",
        r"\b(the|is|are|you|your|what|how|can|does|my|it|of|to|and|for|with|who|which|when|where|have|this"
        r"|much|there|any|i|hello|hi|thanks|please)\b",
    ),
    "pt": Language(
        "Portuguese",
        "Desculpe, não tenho essa informação.",
        "Você pode pedir para falar com uma pessoa.",
        "Desculpe, não posso ajudar com isso.",
        r"[ãõ]|\b(o|os|é|um|uma|da|dos|das|em|na|com|para|que|de|por|se|como|vocês?|voces?|qual|quais|quanto"
        r"|quantos|quando|quem|onde|posso|tem|têm|meu|minha|eu|nao|ou|ao|olá|oi|obrigad[oa]|bom|boa)\b",
    ),
    "es": Language(
        "Spanish",
        "Lo siento, no tengo esa información.",
        "Puedes pedir hablar con una persona.",
        "Lo siento, no puedo ayudar con eso.",
        r"[ñ¿¡]|\b(el|los|la|las|es|un|una|del|en|con|para|que|de|por|se|como|y|qué|cómo|cu[aá]l|cu[aá]nto"
        r"|cu[aá]ndo|qui[eé]n|d[oó]nde|puedo|tienen?|hay|mi|hola|gracias)\b",
    ),
    "fr": Language(
        "French",
        "Désolé, je n'ai pas cette information.",
        "Vous pouvez demander à parler à quelqu'un.",
        "Désolé, je ne peux pas vous aider sur ce sujet.",
        r"\b(le|la|les|est|un|une|des|du|de|en|que|et|je|vous|votre|quel|quelle|quels|combien|où|pour|avec"
        r"|mon|pas|ce|qui|bonjour|merci)\b",
    ),
    "de": Language(
        "German",
        "Diese Information habe ich leider nicht.",
        "Sie können darum bitten, mit einer Person zu sprechen.",
        "Dabei kann ich leider nicht helfen.",
        r"ß|\b(der|die|das|ist|sind|ein|eine|und|ich|sie|ihr|wie|wann|wo|wer|kann|gibt|es|mit|für|meine?"
        r"|nicht|viel|hallo|danke)\b",
    ),
    "it": Language(
        "Italian",
        "Mi dispiace, non ho questa informazione.",
        "Puoi chiedere di parlare con una persona.",
        "Mi dispiace, non posso aiutarti con questo.",
        r"\b(il|lo|la|gli|le|i|è|un|una|di|del|della|che|per|con|non|quanto|quando|quale|dove|chi|posso"
        r"|avete|sono|mio|mia|ciao|grazie)\b",
    ),
    "ar": Language(
        "Arabic",
        "عذرًا، ليست لدي هذه المعلومة.",
        "يمكنك طلب التحدث إلى أحد الموظفين.",
        "عذرًا، لا يمكنني المساعدة في ذلك.",
        r"[\u0621-\u064a]+",
    ),
}

_ENOUGH_TEXT = 500


def language_of(texts: Iterable[str]) -> Language | None:
    """Of the first text that has more clues to one language than to any other."""
    for text in texts:
        opening = text[:_ENOUGH_TEXT].lower()
        counts = [(len(re.findall(one.clues, opening)), one) for one in LANGUAGES.values()]
        (most, best), (next_most, _), *_ = sorted(counts, key=lambda count: -count[0])
        if most > next_most:
            return best
    return None


def wording(language: Language | None, tag: str | None, *, offers_person: bool) -> str:
    """`tag` is the chat client's language, for a message whose own is not known."""
    chosen = language or _of_tag(tag)
    return f"{chosen.decline} {chosen.offer}" if offers_person else chosen.decline


def refusal(language: Language | None, tag: str | None) -> str:
    """For a guardrail that has no `reply`."""
    return (language or _of_tag(tag)).refusal


def _of_tag(tag: str | None) -> Language:
    return LANGUAGES.get((tag or "")[:2].lower(), LANGUAGES["en"])


def is_decline(text: str) -> bool:
    return text.lstrip().startswith(tuple(one.decline for one in LANGUAGES.values()))
