"""Every hosted model that we choose or suggest. Change this file when a provider retires one."""

from datetime import date
from typing import NamedTuple

OPENAI_ADDRESS = "https://api.openai.com/v1"
CHAT_MODEL = "gpt-6-luna"
TRANSCRIPTION_MODEL = "gpt-transcribe"
EMBEDDING_MODEL = "text-embedding-3-small"


class SpeechModel(NamedTuple):
    provider: str
    address: str
    name: str
    voice: str
    format: str
    longest_input: int | None = None


SPEECH_MODELS = (
    # Groq makes only WAV, from at most 200 characters at a time.
    SpeechModel(
        "Groq", "https://api.groq.com/openai/v1", "canopylabs/orpheus-v1-english", "autumn", "wav", 200
    ),
    # OpenRouter's default is raw PCM, with no header to read it by.
    # https://openrouter.ai/docs/guides/overview/multimodal/tts
    SpeechModel("OpenRouter", "https://openrouter.ai/api/v1", "hexgrad/kokoro-82m", "af_heart", "mp3"),
)

# OpenAI serves no other model on /audio/speech: see `SpeechModel` in its SDK.
OPENAI_SPEECH_ENDS = date(2027, 1, 6)

# Shutdown dates of models that earlier releases suggested, for API keys that cannot list models.
OPENAI_ENDS = {
    "gpt-4.1-mini": date(2027, 1, 14),
    "whisper-1": date(2027, 2, 26),
    **dict.fromkeys(("gpt-4o-mini-tts", "tts-1", "tts-1-hd"), OPENAI_SPEECH_ENDS),
}


def speech_model(name: str | None) -> SpeechModel | None:
    return next((model for model in SPEECH_MODELS if model.name == name), None)
