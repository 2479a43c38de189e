"""Applies `redact` to messages. A door does so before it stores one, and the pipeline before reading."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from aivax_app.core.messages import Intervention, Message, Part
from aivax_app.gateway.guardrails import personal_data
from aivax_app.gateway.guardrails.settings import Guardrails, Kind
from aivax_app.gateway.inference import Inference
from aivax_app.media import texts

# An answer may give the shop's own address, phone and account.
_NEVER_THE_SHOPS: tuple[Kind, ...] = ("Card", "Cpf")
# So that a number which lies across the cut of a long text is still whole.
_MARGIN = 200
_MOST_REMEMBERED = 20_000

_clean: set[bytes] = set()
"""Hashes of redacted texts with their rules, so that a history is not searched again at each turn."""


def of_text(rules: Guardrails, text: str, kinds: Sequence[Kind] | None = None) -> str:
    kinds = rules.redact if kinds is None else kinds
    if not kinds or _digest(text, kinds, rules) in _clean:
        return text
    text = personal_data.removed(text, kinds, rules.phone_regions)
    if len(_clean) >= _MOST_REMEMBERED:
        _clean.clear()
    _clean.add(_digest(text, kinds, rules))
    return text


def _digest(text: str, kinds: Sequence[Kind], rules: Guardrails) -> bytes:
    return hashlib.blake2b(repr((kinds, rules.phone_regions, text)).encode(), digest_size=16).digest()


def of_messages(rules: Guardrails, messages: list[Message]) -> list[Message]:
    """Blocks. A message that needs no change stays the same object."""
    return [_of_message(rules, message) for message in messages] if rules.redact else messages


async def on_a_thread(rules: Guardrails, messages: list[Message]) -> list[Message]:
    return await asyncio.to_thread(of_messages, rules, messages) if rules.redact else messages


async def of_inference(inference: Inference) -> Inference:
    """Covers the doors that store nothing, and a history from before the rule was set."""
    rules = inference.parameters.guardrails
    if not rules.redact:
        return inference

    def redacted() -> Inference:
        search = inference.search
        return replace(
            inference,
            messages=of_messages(rules, inference.messages),
            disposable=_of_parts(rules, inference.disposable, rules.redact),
            search=search and replace(search, terms=[of_text(rules, term) for term in search.terms]),
        )

    return await asyncio.to_thread(redacted)


async def of_attachment(rules: Guardrails, read: Callable[[], Awaitable[str]]) -> str:
    return await asyncio.to_thread(of_text, rules, (await read())[: texts.MAX_LENGTH + _MARGIN])


def shown_by(rules: Guardrails, text: str) -> list[Intervention]:
    """What was removed from a text, perhaps before it was queued or cached."""
    kinds = [kind for kind in rules.redact if personal_data.PLACEHOLDERS[kind] in text]
    return [Intervention(rule="redact", detail=kind) for kind in kinds]


def _of_message(rules: Guardrails, message: Message) -> Message:
    """System text and the gateway's own knowledge are the operator's words, and stay whole."""
    if message.is_system or (message.private and message.role == "tool"):
        return message
    is_answer = message.role == "assistant"
    kinds: list[Kind] = [kind for kind in rules.redact if not is_answer or kind in _NEVER_THE_SHOPS]
    if isinstance(message.content, list):
        content = _of_parts(rules, message.content, kinds)
    else:
        content = message.content and of_text(rules, message.content, kinds)
    companions = message.companions and of_messages(rules, message.companions)
    changed = message.model_copy(update={"content": content, "companions": companions})
    if not is_answer:
        changed.interventions = shown_by(rules, changed.text) or message.interventions
    return message if changed == message else changed


def _of_parts(rules: Guardrails, parts: list[Part], kinds: Sequence[Kind]) -> list[Part]:
    return [
        part.model_copy(update={"text": of_text(rules, part.text, kinds)}) if part.text else part
        for part in parts
    ]
