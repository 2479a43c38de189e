"""One call to an OpenAI-compatible audio endpoint."""

import asyncio
import json
from typing import Any

from aivax_app.errors import ProviderFailed
from aivax_app.providers.upstream import Upstream, sdk
from aivax_app.wire import MASK

_TRANSCRIPTION_SECONDS = 300
_SPEECH_SECONDS = 120
_MAX_TRANSCRIPT_BYTES = 1_000_000
_MAX_SOUND_BYTES = 50_000_000


async def transcribe(upstream: Upstream, mp3: bytes, language: str | None) -> str:
    body = await _post(
        upstream,
        "/audio/transcriptions",
        {"response_format": "json", "language": language},
        _TRANSCRIPTION_SECONDS,
        _MAX_TRANSCRIPT_BYTES,
        files=[("file", ("sound.mp3", mp3, "audio/mpeg"))],
        options={"headers": {"Content-Type": "multipart/form-data"}},
    )
    try:
        return "".join(json.loads(body)["text"])
    except (ValueError, LookupError, TypeError):
        raise ProviderFailed("The provider's answer holds no transcript.") from None


async def speak(upstream: Upstream, text: str, voice: str, instruction: str | None) -> bytes:
    """In the provider's default format, which is the one that each of them is sure to have."""
    fields = {"input": text, "voice": voice, "instructions": instruction}
    return await _post(upstream, "/audio/speech", fields, _SPEECH_SECONDS, _MAX_SOUND_BYTES)


async def _post(
    upstream: Upstream, path: str, fields: dict[str, Any], seconds: int, max_bytes: int, **request: Any
) -> bytes:
    connection = await sdk()
    client = connection.client(upstream.base_url, upstream.api_key)
    sent = {"model": upstream.model} | {name: value for name, value in fields.items() if value}
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            response = await client.post(
                path, cast_to=connection.httpx2.Response, body=sent, stream=True, **request
            )
            try:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > max_bytes:
                        raise ProviderFailed(f"The provider's answer is larger than {max_bytes:,} bytes.")
            finally:
                await response.aclose()
    except TimeoutError:
        raise ProviderFailed(f"The provider did not answer within {seconds} s.") from None
    except connection.NETWORK_ERRORS as error:
        failure = connection.explain(error)
        # Some providers quote the key that they refuse.
        if upstream.api_key and len(upstream.api_key) >= len(MASK):
            failure.cause = failure.cause.replace(upstream.api_key, MASK)
        raise failure from None
    return bytes(body)
