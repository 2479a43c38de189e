"""What to search for, given a conversation."""

import asyncio
import re
from dataclasses import dataclass

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.messages import Message
from aivax_app.gateway.context import follow_ups
from aivax_app.gateway.model import Model
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.knowledge.search import Background
from aivax_app.providers import upstream

MAX_QUERY_LENGTH = 2000

_MAX_QUERIES = 4
_EARLIER_MESSAGES = 6
_EXCERPT_LENGTH = 500
_REWRITE_SECONDS = 30
_LOCAL_REWRITE_TOKENS = 64
_REWRITING = (
    "Write one to three search queries for a knowledge base, to find what answers the user's last message. "
    "Each must make sense alone, so name the subject instead of saying 'it'. Keep names and codes exact. "
    "Write only the queries, one a line. Do not answer."
)
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")


@dataclass(frozen=True)
class Queries:
    terms: list[str]
    failure: str | None = None
    """Why the rewrite failed, if the plain query is used in its place."""
    background: Background | None = None


async def write(parameters: GatewayParameters, model: Model, messages: list[Message]) -> Queries:
    asked = [message for message in messages if message.role == "user"]
    plain = _plain(asked[-1]) if asked else []
    strategy, sizes = parameters.query_strategy, parameters.query_strategy_parameters
    if not plain or strategy == "Plain":
        return Queries(plain)
    if strategy == "Auto":
        answers = (one.text for one in reversed(messages) if one.role == "assistant" and one.text)
        answer = next(answers, "") if len(asked) > 1 else ""
        earlier = [texts[0] for texts in map(_plain, asked[-_EARLIER_MESSAGES - 1 : -1]) if texts]
        return Queries(plain, background=follow_ups.background(plain[0], earlier, answer))
    if strategy == "Concatenate":
        joined = "\n".join(map(_excerpt, asked[-sizes.concatenate_context_size :]))
        # A search reads only the start of a long query, and the newest message is at the end.
        return Queries([joined] if len(joined) <= _EXCERPT_LENGTH else [joined[-MAX_QUERY_LENGTH:], *plain])
    if strategy == "UserRewrite":
        return await _rewritten(parameters, model, asked[-sizes.rewrite_context_size :], plain)
    spoken = [message for message in messages if message.role in ("user", "assistant") and message.text]
    return await _rewritten(parameters, model, spoken[-2 * sizes.rewrite_context_size :], plain)


def _plain(message: Message) -> list[str]:
    """One query for each part, shortest first, so that an attached document cannot outweigh the question."""
    texts = sorted(filter(None, ((part.text or "").strip() for part in message.parts)), key=len)
    return [text[:MAX_QUERY_LENGTH] for text in texts[:_MAX_QUERIES]]


def _excerpt(message: Message) -> str:
    return " ".join(" ".join(_plain(message)).split())[:_EXCERPT_LENGTH]


async def _rewritten(
    parameters: GatewayParameters, model: Model, recent: list[Message], plain: list[str]
) -> Queries:
    transcript = "\n".join(f"{message.role}: {_excerpt(message)}" for message in recent)
    request = [
        Message(role="system", content=_REWRITING),
        Message(role="user", content=f"{transcript}\n\nSearch queries:"),
    ]
    # The gateway's stop sequences and length limit are meant for answers, so they are left out.
    sampling = {name: value for name, value in parameters.sampling().items() if name == "reasoning_effort"}
    if parameters.is_integrated:
        sampling |= {"temperature": 0, "max_completion_tokens": _LOCAL_REWRITE_TOKENS}
    try:
        async with asyncio.timeout(_REWRITE_SECONDS):
            completion = await upstream.complete(
                model.upstream,
                request,
                {},
                sampling=sampling,
                purpose="rewrite",
                silence=parameters.provider_silence_timeout,
            )
    except ProviderFailed as failure:
        return Queries(plain, failure=failure.cause)
    except TimeoutError:
        return Queries(plain, failure=f"The model wrote no query within {_REWRITE_SECONDS} s.")
    lines = (_LIST_MARK.sub("", line).strip(' \t"`') for line in completion.message.text.splitlines())
    terms = [line[:MAX_QUERY_LENGTH] for line in lines if line and not line.endswith(":")][:_MAX_QUERIES]
    return Queries(terms) if terms else Queries(plain, "The model wrote no query.")
