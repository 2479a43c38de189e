"""Compares what people were told with what is stored. Each message is `<talk> <sender><number>`."""

import re
from collections import Counter
from dataclasses import dataclass, field

_TALK = re.compile(r"talk\d+x")


@dataclass
class Talk:
    """One conversation, as its senders knew it and as the product has it."""

    name: str
    acknowledged: list[str] = field(default_factory=list)
    answered: list[str] = field(default_factory=list)
    """The messages whose whole answer was acknowledged too."""
    heard: list[str] = field(default_factory=list)
    """Everything that the product sent to its people."""
    history: list[tuple[str, str]] = field(default_factory=list)
    log: list[tuple[str, str]] = field(default_factory=list)
    pages: list[list[tuple[str, str]]] = field(default_factory=list)
    """What each page shows that was left open."""
    delivered: list[str] | None = None
    """What its messenger accepted."""


def problems(talks, model_requests, kills):
    for talk in talks:
        for where, messages in (("history", talk.history), ("log", talk.log)):
            yield from (f"{talk.name}, {where}: {problem}" for problem in _of_messages(talk, messages))
        if others := set(_TALK.findall(repr(talk))) - {talk.name}:
            yield f"{talk.name} saw {sorted(others)}"
        if any(page != talk.history for page in talk.pages):
            yield f"{talk.name}: a page differs from the history"
        if talk.delivered is not None:
            yield from _of_deliveries(talk, kills)
    for request in model_requests:
        if len(mixed := set(_TALK.findall(str(request)))) > 1:
            yield f"the model was sent {sorted(mixed)} together"


def _of_messages(talk, messages):
    # A messenger's burst is one message of several lines.
    asked = [line for role, text in messages if role == "user" for line in text.split("\n")]
    yield from (f"lost {text}" for text in talk.acknowledged if text not in asked)
    times = Counter(asked + _whole_answers(messages))
    yield from (f"doubled {text}" for text in times if times[text] > 1)
    latest = {}
    for text in asked:
        sender, number = re.fullmatch(r"(.*\D)(\d+)", text).groups()
        if int(number) < latest.get(sender, 0):
            yield f"reordered {text}"
        latest[sender] = int(number)
    question, answers = None, set()
    for role, text in messages:
        if role == "user":
            question = text
        elif text == answer_to(question):
            answers.add(question)
        elif text.endswith("."):
            yield f"misplaced {text}"
    yield from (f"lost the answer to {text}" for text in talk.answered if text not in answers)


def _of_deliveries(talk, kills):
    """A kill between a messenger's acceptance of a reply and our record of it repeats that reply."""
    replies = [text for text in talk.delivered if text.startswith("Echo")]
    once = [text for text, before in zip(replies, [None, *replies], strict=False) if text != before]
    if once != _whole_answers(talk.history) or len(replies) - len(once) > kills:
        yield f"{talk.name}: the messenger was sent {replies}"
    # The visitor gets one error message for consecutive failures.
    shape = "".join("?" if role == "user" else text[-1] for role, text in talk.history)
    silences = re.findall(r"(?:\?(?!\.)[^?]?)+", shape)
    if len(silences) > len(talk.delivered) - len(replies):
        yield f"{talk.name}: a message got neither an answer nor an apology"


def _whole_answers(messages):
    return [text for role, text in messages if role == "assistant" and text.endswith(".")]


def answer_to(question):
    """An answer that was cut short lacks the full stop."""
    return f"Echo: {question}."
