"""Asks the built-in model whether its sources hold the answer, before it may write one.

Told to answer or decline in one reply, a small model nearly always answers. It judges better in one word.
"""

from dataclasses import replace
from typing import Literal

from aivax_app.core.messages import Message
from aivax_app.gateway import model
from aivax_app.gateway.context import prompt
from aivax_app.gateway.events import Emit, Event, StepStarted
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.model_step import Asking
from aivax_app.providers.upstream import ignore
from aivax_app.transcripts.trace import Piece

Verdict = Literal["present", "absent", "small talk"]

QUESTION = (
    "Do the sources or your instructions have information that answers this question? "
    "Reply with one word: present or absent."
)
_KIND = (
    "Classify the user's message. "
    'If it is only a greeting, thanks or a goodbye, reply "social". Otherwise reply "request".'
)
_EXAMPLES = [
    Message(role=role, content=text)
    for example in [
        ("Good morning! How is it going?", "social"),
        ("Olá, tudo bem? Vocês abrem hoje?", "request"),
        ("Valeu, até mais", "social"),
        ("Thanks. And the blue one?", "request"),
    ]
    for role, text in zip(("user", "assistant"), example, strict=True)
]
_OPTIONS = {"temperature": 0, "max_completion_tokens": 1}
_LONGEST_SMALL_TALK = 200


async def judge(
    inference: Inference,
    target: model.Model,
    emit: Emit,
    *,
    pieces: list[Piece],
    notes: list[Piece],
    messages: list[Message],
    words: str,
) -> Verdict:
    """`messages` are the answer's own, so the model reads them only once. `words` are the user's last."""

    async def only_the_start(event: Event) -> None:
        # The log then shows this call, unless an answer follows and takes its place.
        if isinstance(event, StepStarted):
            await emit(event)

    brief = replace(inference, options=_OPTIONS)
    if 0 < len(words) <= _LONGEST_SMALL_TALK:
        said = [*_EXAMPLES, Message(role="user", content=words)]
        kind = await Asking(brief, target, ignore).ask([Piece("gateway", _KIND)], [], said, [], [])
        if kind.message.text.strip().lower().startswith("soc"):
            return "small talk"
    asked = prompt.with_back(messages, QUESTION)
    reply = await Asking(brief, target, only_the_start).ask(pieces, notes, asked, [], [])
    return "present" if reply.message.text.strip().lower().startswith(("pr", "yes")) else "absent"
