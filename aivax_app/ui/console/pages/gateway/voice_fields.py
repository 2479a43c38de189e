"""The voice settings of gateways and chat clients."""

from aivax_app.chat.clients.read_aloud_settings import OFF
from aivax_app.core import defaults
from aivax_app.gateway.parameters import INTEGRATED
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms.fields import Area, Item, Preset, Secret, Suggested, Text, Toggle, When
from aivax_app.ui.console.language import t

_SOURCE = "clientParameters.audioSynthesisSource"
_VOICE = "clientParameters.audioSynthesisVoice"
_INSTRUCTION = "clientParameters.audioSynthesisInstruction"
_OWN_PROVIDER = "This gateway's provider"
_KEY_HINT = "Only with an address of its own."

GATEWAY: list[Item] = [
    Suggested(
        "parameters.transcription.modelName",
        "Transcription model",
        "Turns voice messages into text. The built-in model needs the voice extra.",
        placeholder="Built-in model",
        options={defaults.TRANSCRIPTION_MODEL: "OpenAI"},
    ),
    Text(
        "parameters.transcription.baseAddress",
        "Transcription address",
        "The part before /audio/transcriptions.",
        placeholder=_OWN_PROVIDER,
        half=True,
    ),
    Secret("parameters.transcription.apiKey", "Transcription key", _KEY_HINT, half=True),
    Suggested(
        "parameters.speech.baseAddress",
        "Speech address",
        "The part before /audio/speech. Each chat client chooses its model and voice.",
        options={model.address: model.provider for model in defaults.SPEECH_MODELS},
        placeholder=_OWN_PROVIDER,
        half=True,
    ),
    Secret("parameters.speech.apiKey", "Speech key", _KEY_HINT, half=True),
]

_PROVIDERS_MODEL: list[Item] = [
    Text(_SOURCE, "Speech model", "Served by the gateway's provider or speech address.", half=True, blank=""),
    Text(_VOICE, "Voice", "As the provider spells it.", placeholder="The default", half=True),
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


def _how_to_reach(model: defaults.SpeechModel) -> Item:
    advice = t(
        "Unless the gateway's own provider is {name}, give it the speech address {address} and a key, "
        "on its Voice tab. The default voice, {voice}, speaks English.",
        name=model.provider,
        address=model.address,
        voice=model.voice,
    )
    return parts.callout(advice)


CLIENT: list[Item] = [
    Preset(
        _SOURCE,
        "Spoken replies",
        "Visitors can listen to each answer. "
        f"OpenAI is not offered: from {defaults.OPENAI_SPEECH_ENDS} it has no speech model that we can call.",
        options={
            OFF: "Off",
            INTEGRATED: "Built-in voice (no key needed)",
            **{model.name: model.provider for model in defaults.SPEECH_MODELS},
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
            *(When(_SOURCE, model.name, [_how_to_reach(model)]) for model in defaults.SPEECH_MODELS),
            When(_SOURCE, INTEGRATED, _PROVIDERS_MODEL, negate=True),
            Toggle(
                "clientParameters.summarizeTextBeforeAudioSynthesis",
                "Summarise long answers first",
                "The gateway's model shortens what is spoken. The written answer stays whole.",
            ),
        ],
    ),
]
