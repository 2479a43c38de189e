"""One call to an OpenAI-compatible audio endpoint."""

import asyncio
import json

import aiohttp
import pydantic_core

from aivax_app.errors import ProviderFailed
from aivax_app.providers.connection import Upstream, post

_TRANSCRIPTION_SECONDS = 300
_SPEECH_SECONDS = 120
_MAX_TRANSCRIPT_BYTES = 1_000_000
_MAX_SOUND_BYTES = 50_000_000


async def transcribe(upstream: Upstream, mp3: bytes, language: str | None) -> str:
    form = aiohttp.FormData(_given(model=upstream.model, response_format="json", language=language))
    form.add_field("file", mp3, filename="sound.mp3", content_type="audio/mpeg")
    body = await _post(upstream, "/audio/transcriptions", form, _TRANSCRIPTION_SECONDS, _MAX_TRANSCRIPT_BYTES)
    try:
        return "".join(json.loads(body)["text"])
    except (ValueError, LookupError, TypeError):
        raise ProviderFailed("The provider's answer holds no transcript.") from None


async def speak(upstream: Upstream, text: str, voice: str, instruction: str | None) -> bytes:
    """In the provider's default format, which is the one that each of them is sure to have."""
    body = pydantic_core.to_json(
        _given(model=upstream.model, input=text, voice=voice, instructions=instruction)
    )
    return await _post(upstream, "/audio/speech", body, _SPEECH_SECONDS, _MAX_SOUND_BYTES)


def _given(**fields: str | None) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}


async def _post(
    upstream: Upstream, path: str, body: bytes | aiohttp.FormData, seconds: int, max_bytes: int
) -> bytes:
    try:
        async with asyncio.timeout(seconds):
            return await post(upstream, path, body, max_bytes)
    except TimeoutError:
        raise ProviderFailed(f"The provider did not answer within {seconds} s.") from None
