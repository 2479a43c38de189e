"""The built-in speech models of the `voice` extra: Whisper listens, and Piper speaks."""

import asyncio
import re
from importlib.util import find_spec

from aivax_app.core.settings import settings
from aivax_app.providers.local.supervisor import LocalModel

HOW_TO_INSTALL = "install the voice extra, as docs/guides/voice.md describes."
VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<name>\w+)-(?P<quality>[a-z_]+)")

ENGLISH = "en_US-ljspeech-medium"
_DEFAULT_VOICES = {
    "de": "de_DE-thorsten-medium",
    "en": ENGLISH,
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
    "pt": "pt_BR-faber-medium",
}
_MAX_LOADED_VOICES = 3

listener = LocalModel(
    lambda: settings().transcription_model, worker=f"{__package__}.worker.transcription", sleeps=True
)
_speakers: dict[str, LocalModel] = {}


def can_listen() -> bool:
    return find_spec("faster_whisper") is not None


def can_speak() -> bool:
    return find_spec("piper") is not None


def default_voice(language: str) -> str | None:
    return _DEFAULT_VOICES.get(re.split("[-_]", language)[0].lower())


async def speaker(voice: str) -> LocalModel:
    """Each voice is a process, so only a few stay loaded and the least recently used is closed."""
    model = _speakers.pop(voice, None) or LocalModel(
        lambda: voice, worker=f"{__package__}.worker.speech", sleeps=True
    )
    _speakers[voice] = model
    if len(_speakers) > _MAX_LOADED_VOICES:
        await _speakers.pop(next(iter(_speakers))).close()
    return model


async def close() -> None:
    await asyncio.gather(*(model.close() for model in (listener, *_speakers.values())))
