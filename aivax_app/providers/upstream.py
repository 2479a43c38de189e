"""The one way to call a chat model. It applies the provider's profile, a silence timeout and the meter."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pydantic_core

from aivax_app.core import load
from aivax_app.core.errors import ProviderFailed, SettingRefused
from aivax_app.core.messages import Message, ProviderState, Usage
from aivax_app.providers import adapter, connection, notices, profiles
from aivax_app.providers.connection import Upstream, close
from aivax_app.providers.notices import Notice
from aivax_app.providers.prefill import Prefill, check_not_blamed
from aivax_app.providers.streams.assembler import Assembler, Completion, Delta
from aivax_app.providers.streams.pace import Pace
from aivax_app.providers.streams.sse import MAX_EVENT_BYTES
from aivax_app.providers.usage import meter, prices, tokens

if TYPE_CHECKING:
    from aivax_app.providers.sdk import Body

__all__ = ["HangUp", "Upstream", "close", "complete"]

OnDelta = Callable[[Delta], Awaitable[None]]

# A provider refuses stored reasoning after a change of account. The call is then retried without it.
_STATE_REFUSED = re.compile(
    r"encrypted[_ ]content|signature|reasoning[_ ]details|item .{0,4}rs_", re.IGNORECASE
)
_CHAT_ONLY_SECONDS = 600

# By `Upstream.identity`, for proxies of OpenAI that serve Chat Completions but not the Responses API.
_chat_only_until: dict[str, float] = {}


class HangUp(Exception):
    """Raised by `on_delta` to end a call early. The call is still metered."""


async def ignore(_: object) -> None:
    return None


@load.someone_waits()
async def complete(
    upstream: Upstream,
    messages: list[Message],
    options: dict[str, Any],
    on_delta: OnDelta = ignore,
    *,
    sampling: dict[str, Any] | None = None,
    on_notice: Callable[[Notice], None] = lambda _: None,
    purpose: meter.Purpose = "answer",
    silence: float | None = None,
    names_stop: bool = False,
    prefill: Prefill | None = None,
    is_followed: bool = True,
    must_stream: bool = True,
) -> Completion:
    """The result always has usage. Cancelling this hangs up on the provider.

    `options` and `sampling` are fields of a chat completion. `options` are the caller's, and are always sent.
    `sampling` is the gateway's: what the model does not take is left out, with a notice.
    `silence` is the seconds without any output after which the call fails.
    With `names_stop`, we apply the stop sequences ourselves, so that the result can say which was met.
    Without `is_followed`, nobody sees the words as they come, so they are read in larger batches.
    Without `must_stream` either, the answer is asked for whole, unless `silence` has to be timed.
    """
    await connection.load()
    await prices.load_for(upstream)
    is_chat_only = upstream.api is None and time.monotonic() < _chat_only_until.get(upstream.identity, 0)
    forced: profiles.Api | None = "ChatCompletions" if is_chat_only else None
    settings, with_state = notices.Settings(upstream, sampling or {}, options, on_notice, forced), True
    settings.sends_stops &= not names_stop
    await settings.leave_out_known()
    while True:
        api = forced or adapter.choose_api(upstream, messages, settings.sent)
        settings.leave_out_unfit_for(api)
        request = adapter.request(
            upstream,
            api,
            messages,
            settings.sent,
            sends_stops=settings.sends_stops,
            with_state=with_state,
            prefill=prefill,
            must_stream=must_stream or is_followed or silence is not None,
        )
        try:
            pace = Pace(silence, is_followed=is_followed)
            completion = await _metered(upstream, request, messages, on_delta, purpose, pace)
            break
        except ProviderFailed as failure:
            if api == "Responses" and _is_proxy_without_responses(upstream, failure):
                forced = "ChatCompletions"
            elif with_state and _refuses_state(failure):
                with_state = False
            elif not settings.leave_out_refused(failure):
                if prefill:
                    check_not_blamed(failure)
                if own := notices.named_by(failure, [name for name in options if name != "tools"]):
                    raise SettingRefused(own[0], failure.cause) from None
                raise
    if forced and not is_chat_only:
        _chat_only_until[upstream.identity] = time.monotonic() + _CHAT_ONLY_SECONDS
    await settings.remember_refusals()
    return completion


def _refuses_state(failure: ProviderFailed) -> bool:
    return failure.provider_status in (400, 404) and _STATE_REFUSED.search(failure.cause) is not None


def _is_proxy_without_responses(upstream: Upstream, failure: ProviderFailed) -> bool:
    is_proxy = profiles.resolve(profiles.AUTO, upstream.base_url) is not upstream.profile
    return (
        is_proxy
        and upstream.api is None
        and failure.provider_status in (404, 405)
        and failure.kind != "model"
        and not _refuses_state(failure)
    )


async def _metered(
    upstream: Upstream,
    request: adapter.Request,
    messages: list[Message],
    on_delta: OnDelta,
    purpose: meter.Purpose,
    pace: Pace,
) -> Completion:
    assembler = request.assembler
    try:
        completion = await _streamed(upstream, request, on_delta, pace)
    except (ProviderFailed, HangUp, asyncio.CancelledError) as error:
        # A provider charges for an abandoned call, and for one that fails after it has begun to answer.
        is_abandoned = not isinstance(error, ProviderFailed) or error.kind == "silence"
        if assembler.size or assembler.usage or is_abandoned:
            await _record(upstream, request, messages, purpose)
        raise
    _normalise(completion.message, upstream, request)
    return replace(completion, usage=await _record(upstream, request, messages, purpose))


async def _record(
    upstream: Upstream, request: adapter.Request, messages: list[Message], purpose: meter.Purpose
) -> Usage:
    """Estimates the usage if the provider reported none."""
    assembler = request.assembler
    usage = assembler.usage
    if usage is None:
        tools = tokens.estimate_text(json.dumps(offered)) if (offered := request.body.get("tools")) else 0
        usage = Usage(prompt_tokens=tokens.estimate(messages) + tools, completion_tokens=assembler.estimate())
    await meter.record(upstream, purpose, usage, is_estimate=assembler.usage is None)
    return usage


async def _streamed(
    upstream: Upstream, request: adapter.Request, on_delta: OnDelta, pace: Pace
) -> Completion:
    assembler = request.assembler
    body = pydantic_core.to_json(request.body)
    try:
        async with pace.timer, connection.posting(upstream, request.path, body) as reply:
            await _read(reply, assembler, on_delta, pace)
    except TimeoutError:
        # After a finish reason, only the usage is missing.
        if not assembler.finish_reason:
            cause = f"The provider sent no output for {pace.silence:g} s (providerSilenceTimeout)."
            raise ProviderFailed(cause, kind="silence", needs_fallback=True) from None
    except ProviderFailed:
        await _pass_on(assembler, on_delta)
        raise
    with connection.secrets_masked(upstream):
        completion = assembler.finish()
    await _pass_on(assembler, on_delta)
    return completion


async def _pass_on(assembler: Assembler, on_delta: OnDelta) -> None:
    for delta in assembler.take():
        await on_delta(delta)


async def _read(reply: "Body", assembler: Assembler, on_delta: OnDelta, pace: Pace) -> None:
    # Some servers ignore `stream`, and some mislabel the stream that they send.
    if reply.media_type.startswith(("application/json", "text/html")):
        body = await connection.read_whole(reply, MAX_EVENT_BYTES)
        (assembler.feed if body.startswith((b"data:", b"event:")) else assembler.feed_event)(body)
        return
    while not assembler.done and (chunk := await reply.read_some()):
        before = assembler.size
        assembler.feed(chunk)
        # Keep-alives and empty chunks are not output.
        pause = pace.hear_output() if assembler.size > before else 0
        for delta in assembler.take():
            await on_delta(delta)
        if pause and not (assembler.done or assembler.finish_reason):
            await reply.let_pile_up(pause)
    if assembler.reached_stop:
        reply.hang_up()


def _normalise(message: Message, upstream: Upstream, request: adapter.Request) -> None:
    """Restores our tool names, and marks the data that may be sent back only to this provider."""
    calls = message.tool_calls or []
    for call in calls:
        call.function.name = request.tool_names.get(call.function.name, call.function.name)
    offered = request.assembler.wanted_back()
    wanted = {
        name: offered[name] for name in ("items", upstream.profile.wants_back) if name and offered.get(name)
    }
    if wanted or message.extra_content or any(call.extra_content for call in calls):
        message.provider_state = ProviderState(upstream=upstream.identity, **wanted)
