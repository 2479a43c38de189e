"""One call to an OpenAI-compatible audio endpoint."""

import json

import pydantic_core

from aivax_app.core import defaults
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.messages import Usage
from aivax_app.providers.connection import Form, Upstream, post
from aivax_app.providers.usage import meter
from aivax_app.providers.usage.tokens import estimate_text, reported_usage

_TRANSCRIPTION_SECONDS = 300
_SPEECH_SECONDS = 120
_MAX_TRANSCRIPT_BYTES = 1_000_000
_MAX_SOUND_BYTES = 50_000_000
# What a second of sound counts as toward tokensPerDay, where the provider reports no tokens.
_TOKENS_PER_SECOND = 10


async def transcribe(upstream: Upstream, mp3: bytes, language: str | None, seconds: float = 0) -> str:
    """`seconds` is the length of the recording, by which most models are priced."""
    # See `TranscriptionCreateParamsBase` in the SDK.
    hint = "languages[]" if "gpt-transcribe" in upstream.model else "language"
    fields = _given(model=upstream.model, response_format="json", **{hint: language})
    form = Form(fields, {"file": ("sound.mp3", mp3, "audio/mpeg")})
    body = await post(upstream, "/audio/transcriptions", form, _MAX_TRANSCRIPT_BYTES, _TRANSCRIPTION_SECONDS)
    try:
        answer = json.loads(body)
        text, told = "".join(answer["text"]), answer.get("usage") or {}
        counted = reported_usage(
            {"prompt_tokens": told.get("input_tokens"), "completion_tokens": told.get("output_tokens")}
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ProviderFailed("The provider's answer holds no transcript.") from None
    usage = counted or Usage(
        prompt_tokens=round(seconds * _TOKENS_PER_SECOND), completion_tokens=estimate_text(text)
    )
    units = {"audio_seconds": seconds, "input_audio_seconds": seconds}
    if counted:
        units["input_audio_tokens"] = usage.prompt_tokens
    await meter.record(upstream, "transcription", usage, is_estimate=not counted, **units)
    return text


async def speak(upstream: Upstream, text: str, voice: str, instruction: str | None) -> bytes:
    """Asks for a format only where one is known to be needed. Every provider supports its own default."""
    formats = (
        one.format
        for one in defaults.SPEECH_MODELS
        if one.name == upstream.model or one.provider == upstream.profile.name
    )
    fields = _given(
        model=upstream.model,
        input=text,
        voice=voice,
        instructions=instruction,
        response_format=next(formats, None),
    )
    body = pydantic_core.to_json(fields)
    sound = await post(upstream, "/audio/speech", body, _MAX_SOUND_BYTES, _SPEECH_SECONDS)
    usage = Usage(prompt_tokens=estimate_text(text))
    await meter.record(upstream, "speech", usage, is_estimate=True, input_characters=len(text))
    return sound


def _given(**fields: str | None) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}
