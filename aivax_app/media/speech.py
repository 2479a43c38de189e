"""Speech to text and text to speech, by an OpenAI-compatible endpoint or by the built-in models."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from aivax_app.core import defaults
from aivax_app.core.errors import AivaxError, ProviderFailed
from aivax_app.core.foreign_json import storable
from aivax_app.core.settings import settings
from aivax_app.media import audio, speech_text
from aivax_app.media.speech_settings import SpeechEndpoint, VoiceParameters
from aivax_app.providers import audio as endpoints
from aivax_app.providers import profiles
from aivax_app.providers.connection import Upstream
from aivax_app.providers.local import LocalModel, voice
from aivax_app.providers.usage import prices
from aivax_app.store import files

# An OpenAI voice, which most compatible servers accept too.
_USUAL_VOICE = "alloy"
_START_SECONDS = 120
_MAX_SPOKEN_SECONDS = 1800


class SpeechFailed(AivaxError):
    """`message` may be shown to a visitor or a model. `cause` is for staff only.

    `code` is `bad_audio` (the file's fault), `speech_unavailable` (no engine, or not ready yet) or
    `speech_failed` (the engine's fault).
    """

    status = 502
    code = "speech_failed"

    def __init__(self, message: str, cause: str = "", *, code: str | None = None) -> None:
        super().__init__(message, code=code)
        self.cause = cause or message


@dataclass(frozen=True)
class Speaker:
    """With no `model`, the built-in synthesiser speaks."""

    model: str | None
    voice: str
    instruction: str | None = None


def transcription_engine(parameters: VoiceParameters, language: str | None = None) -> str:
    """Changes whenever the same sound could give another transcript. For cache keys; holds no API key."""
    endpoint = parameters.transcription
    if endpoint.model_name:
        engine = f"{endpoint.base_address or parameters.base_address} {endpoint.model_name}"
    else:
        engine = f"built-in {settings().transcription_model}"
    return f"{engine} {_whisper_language(language) or 'any'}"


async def transcribe(path: Path, parameters: VoiceParameters, language: str | None = None) -> str:
    """The words in a recording or a video, or "" when nobody speaks. Raises only `SpeechFailed`.

    `parameters` is the gateway's `GatewayParameters`. `language` is a client's `languageCode`, such as
    `pt-BR`; with none it is detected. The file's name and extension do not matter.
    """
    endpoint = parameters.transcription
    if not endpoint.model_name and not voice.can_listen():
        raise _unavailable(f"No transcription model is named. Name one, or {voice.HOW_TO_INSTALL}")
    async with files.scratch() as folder:
        sound = folder / "sound.mp3"
        try:
            seconds = await audio.convert([path], sound, "mp3", rate=16_000)
        except AivaxError as error:
            raise SpeechFailed(error.message, code=audio.BadAudio.code) from None
        mp3 = await asyncio.to_thread(sound.read_bytes)
    try:
        async with (
            nullcontext(remote(endpoint, endpoint.model_name, parameters))
            if endpoint.model_name
            else _built_in(voice.listener)
        ) as target:
            words = await endpoints.transcribe(target, mp3, _whisper_language(language), seconds)
        return storable(words).strip()
    except ProviderFailed as failure:
        raise SpeechFailed("The recording could not be transcribed.", failure.cause) from None


async def synthesise(
    passages: Sequence[str], speaker: Speaker, parameters: VoiceParameters, target: Path, to: audio.Format
) -> None:
    """Writes `passages` to `target` as one recording. Raises only `SpeechFailed`."""
    if (offered := defaults.speech_model(speaker.model)) and (longest := offered.longest_input):
        passages = [part for passage in passages for part in speech_text.passages(passage, longest)]
    if speaker.model:
        engine = nullcontext(remote(parameters.speech, speaker.model, parameters))
    elif voice.can_speak():
        engine = _built_in(await voice.speaker(speaker.voice))
    else:
        raise _unavailable(f"The built-in voice is missing: {voice.HOW_TO_INSTALL}")
    async with engine as upstream:
        await _record(upstream, passages, speaker, target, to)


async def _record(
    engine: Upstream, passages: Sequence[str], speaker: Speaker, target: Path, to: audio.Format
) -> None:
    try:
        async with files.scratch() as folder:
            parts = [folder / str(number) for number in range(len(passages))]
            for part, passage in zip(parts, passages, strict=True):
                sound = await endpoints.speak(engine, passage, speaker.voice, speaker.instruction)
                await asyncio.to_thread(part.write_bytes, sound)
            await audio.convert(parts, target, to, max_seconds=_MAX_SPOKEN_SECONDS)
    except AivaxError as error:
        cause = error.cause if isinstance(error, ProviderFailed) else f"The provider's sound: {error.message}"
        raise SpeechFailed("The answer could not be read aloud.", cause) from None


def default_voice(model: str) -> str:
    offered = defaults.speech_model(model)
    return offered.voice if offered else _USUAL_VOICE


def remote(endpoint: SpeechEndpoint, model: str, parameters: VoiceParameters) -> Upstream:
    if endpoint.base_address:
        profile = profiles.resolve(profiles.AUTO, endpoint.base_address)
        return Upstream(endpoint.base_address, model, endpoint.api_key, profile)
    if parameters.is_integrated:
        raise _unavailable(f"The gateway has no provider that could serve {model}. Give it a speech address.")
    # The gateway's prices are those of its chat model.
    return replace(parameters.upstream(), model=model, prices=None)


@asynccontextmanager
async def _built_in(model: LocalModel) -> AsyncIterator[Upstream]:
    """A download continues after the timeout, so a later try finds the model ready."""
    try:
        async with asyncio.timeout(_START_SECONDS):
            endpoint = await model.endpoint()
    except ProviderFailed as failure:
        raise _unavailable(failure.cause) from None
    except TimeoutError:
        raise _unavailable(model.status.describe()) from None
    with model.in_use():
        yield Upstream(endpoint.base_url, endpoint.model, endpoint.api_key, prices=prices.FREE)


def _unavailable(cause: str) -> SpeechFailed:
    return SpeechFailed("Voice is not available at the moment.", cause, code="speech_unavailable")


def _whisper_language(language: str | None) -> str | None:
    """The endpoints take ISO 639-1 alone, and refuse a region."""
    primary = re.split("[-_]", language or "")[0].lower()
    return primary if len(primary) == 2 else None
