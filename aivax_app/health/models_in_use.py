"""The hosted models that the installation uses, and whether each is about to end or is gone."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from aivax_app.chat.clients import chat_clients
from aivax_app.core import defaults
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.messages import Message
from aivax_app.gateway import gateways
from aivax_app.gateway.parameters import INTEGRATED
from aivax_app.media import speech
from aivax_app.providers import audio, embeddings, model_lists, upstream
from aivax_app.providers.connection import Upstream
from aivax_app.providers.model_lists import Listed
from aivax_app.providers.usage import meter
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads

WARNING_DAYS = 60
_CALL_SECONDS = 30
# Half a second of MP3 frames that hold no sound.
_SILENCE = (b"\xff\xfb\x90\x00" + bytes(413)) * 20

Purpose = Literal["chat", "transcription", "speech", "embedding"]


@dataclass(frozen=True)
class Use:
    purpose: Purpose
    upstream: Upstream
    owner_id: str = ""
    """A gateway or, for speech, a chat client. The embedding model is the installation's."""
    owner: str = ""

    @property
    def id(self) -> str:
        """Changes with the model or its address."""
        model = hashlib.sha256(f"{self.upstream.base_url} {self.upstream.model}".encode()).hexdigest()
        return f"{self.purpose}:{self.owner_id}:{model[:12]}"

    def __str__(self) -> str:
        kind = "chat client" if self.purpose == "speech" else "gateway"
        where = f" of the {kind} {self.owner}" if self.owner_id else ""
        return f"The {self.purpose} model {self.upstream.model}{where}"


@dataclass(frozen=True)
class Standing:
    """`unlisted` means that the provider's list lacks the model, but no request has confirmed it is gone."""

    state: Literal["served", "ending", "gone", "unlisted", "unknown"]
    ends: date | None = None

    @property
    def is_trouble(self) -> bool:
        return self.state in ("ending", "gone")

    def describe(self, use: Use) -> str:
        fate = "is no longer served" if self.state == "gone" else f"ends on {self.ends}"
        return f"{use} {fate}. Choose another."


@reads
def uses(db: Db) -> list[Use]:
    found: list[Use] = []
    by_id = {gateway.id: gateway for gateway in gateways.list_all.within(db)}
    for gateway in by_id.values():
        given = gateway.parameters
        if not given.is_integrated:
            found.append(Use("chat", given.upstream(), gateway.id, gateway.name))
        if name := given.transcription.model_name:
            target = speech.remote(given.transcription, name, given)
            found.append(Use("transcription", target, gateway.id, gateway.name))
    for client in chat_clients.list_all.within(db):
        name, gateway = client.parameters.audio_synthesis_source, by_id.get(client.gateway_id)
        if gateway and client.parameters.speaks and name != INTEGRATED:
            with suppress(speech.SpeechFailed):
                target = speech.remote(gateway.parameters.speech, name, gateway.parameters)
                found.append(Use("speech", target, client.id, client.name))
    model = embeddings.current.within(db)
    if model.base_address:
        found.append(Use("embedding", model.hosted()))
    return found


def by_date(ends: date | None) -> Standing:
    days = None if ends is None else (ends - now().date()).days
    if days is None or days > WARNING_DAYS:
        return Standing("served", ends)
    return Standing("gone" if days < 0 else "ending", ends)


def announced_end(target: Upstream) -> date | None:
    """The shutdown date in our own table, which needs no request."""
    return defaults.OPENAI_ENDS.get(target.model) if target.profile.name == "OpenAI" else None


class Survey:
    """One round of checks. It fetches each account's list of models once."""

    def __init__(self) -> None:
        self._lists: dict[object, list[Listed]] = {}
        self._turns: dict[object, asyncio.Lock] = {}

    async def standing(self, use: Use, *, may_call: bool) -> Standing:
        """With `may_call`, one tiny request settles whether an unlisted model is gone or is an alias."""
        target = use.upstream
        models = await self._list(target)
        if not models:
            ends = announced_end(target)
            return by_date(ends) if ends else Standing("unknown")
        try:
            found = model_lists.find(models, target.model) or await model_lists.look_up(target)
        except ProviderFailed as failure:
            # Only OpenAI's 404 is trusted: other providers send one for an alias too, or for every name.
            is_openai = target.profile.name == "OpenAI"
            if is_openai and failure.provider_status == 404 and "does not exist" in failure.cause:
                return Standing("gone")
            found = None
        if found:
            return by_date(found.ends or announced_end(target))
        return await _by_calling(use) if may_call else Standing("unlisted")

    async def _list(self, target: Upstream) -> list[Listed]:
        account = target.base_url, target.api_key, target.profile.name, str(target.headers)
        async with self._turns.setdefault(account, asyncio.Lock()):
            if account not in self._lists:
                self._lists[account] = []
                if model_lists.has_list(target):
                    with suppress(ProviderFailed):
                        self._lists[account] = await model_lists.fetch(target)
        return self._lists[account]


async def _ignore(_: object) -> None:
    return None


async def _by_calling(use: Use) -> Standing:
    gateway_id = use.owner_id if use.purpose in ("chat", "transcription") else ""
    try:
        with meter.charging(meter.Payer(gateway_id=gateway_id, purpose="test")):
            async with asyncio.timeout(_CALL_SECONDS):
                await _call(use)
    except ProviderFailed as failure:
        return Standing("gone" if failure.kind == "model" else "unknown")
    except TimeoutError:
        return Standing("unknown")
    return by_date(announced_end(use.upstream))


async def _call(use: Use) -> None:
    target = use.upstream
    match use.purpose:
        case "chat":
            question = [Message(role="user", content="Say hello.")]
            await upstream.complete(target, question, {"max_completion_tokens": 16}, _ignore)
        case "transcription":
            await audio.transcribe(target, _SILENCE, None)
        case "speech":
            await audio.speak(target, "Hello.", speech.default_voice(target.model), None)
        case "embedding":
            await embeddings.probe(await embeddings.current())
