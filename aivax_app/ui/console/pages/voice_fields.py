"""The voice settings of gateways and chat clients."""

from aivax_app.clients.speaking_settings import OFF
from aivax_app.gateway.parameters import INTEGRATED
from aivax_app.ui.console.fields import Area, Item, Preset, Secret, Text, Toggle, When
from aivax_app.ui.console.pages import tool_fields

_SOURCE = "clientParameters.audioSynthesisSource"
_VOICE = "clientParameters.audioSynthesisVoice"
_INSTRUCTION = "clientParameters.audioSynthesisInstruction"
_OWN_PROVIDER = "This gateway's provider"
_KEY_HINT = "Only with an address of its own."

GATEWAY: list[Item] = [
    Text(
        "parameters.transcription.modelName",
        "Transcription model",
        "Turns voice messages into text, such as whisper-1. The built-in model needs the voice extra.",
        placeholder="Built-in model",
    ),
    Text(
        "parameters.transcription.baseAddress",
        "Transcription address",
        "The part before /audio/transcriptions.",
        placeholder=_OWN_PROVIDER,
        half=True,
    ),
    Secret("parameters.transcription.apiKey", "Transcription key", _KEY_HINT, half=True),
    Text(
        "parameters.speech.baseAddress",
        "Speech address",
        "The part before /audio/speech. Each chat client chooses its model and voice.",
        placeholder=_OWN_PROVIDER,
        half=True,
    ),
    Secret("parameters.speech.apiKey", "Speech key", _KEY_HINT, half=True),
    tool_fields.for_operators("If you change an address, enter its key again."),
]

_PROVIDERS_MODEL: list[Item] = [
    Text(_SOURCE, "Speech model", "Served by the gateway's provider or speech address.", half=True, blank=""),
    Text(_VOICE, "Voice", "As the provider spells it.", placeholder="alloy", half=True),
    Area(_INSTRUCTION, "Speaking style", "For models that take instructions.", placeholder="Warm and calm."),
]
_BUILT_IN: list[Item] = [
    Text(
        _VOICE,
        "Voice",
        "A Piper voice, such as en_GB-cori-high. It is downloaded on first use.",
        placeholder="By the chat's language",
    ),
]

CLIENT: list[Item] = [
    Preset(
        _SOURCE,
        "Spoken replies",
        "Visitors can listen to each answer.",
        options={
            OFF: "Off",
            INTEGRATED: "Built-in voice (no key needed)",
            "gpt-4o-mini-tts": "OpenAI",
            "": "Another speech model",
        },
        clears=[_VOICE, _INSTRUCTION],
    ),
    When(
        _SOURCE,
        OFF,
        negate=True,
        items=[
            When(_SOURCE, INTEGRATED, _BUILT_IN),
            When(_SOURCE, INTEGRATED, _PROVIDERS_MODEL, negate=True),
            Toggle(
                "clientParameters.summarizeTextBeforeAudioSynthesis",
                "Summarise long answers first",
                "The gateway's model shortens what is spoken. The written answer stays whole.",
            ),
        ],
    ),
]
