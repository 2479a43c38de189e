"""Whether and how a chat client reads its answers aloud."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from aivax_app.core import defaults
from aivax_app.core.wire import BlankIsNone, Wire, invalid_field
from aivax_app.gateway.parameters import INTEGRATED, GatewayParameters
from aivax_app.providers import profiles
from aivax_app.providers.local import voice

OFF = "None"
_WITHOUT_INSTRUCTIONS = (INTEGRATED, "tts-1", "tts-1-hd", *(model.name for model in defaults.SPEECH_MODELS))


def _source(given: Any) -> Any:
    name = given.strip() if isinstance(given, str) else given
    return {"": OFF, "none": OFF, INTEGRATED: INTEGRATED}.get(str(name).lower(), name)


class SpeakingParameters(Wire):
    audio_synthesis_source: Annotated[str, Field(max_length=300), BeforeValidator(_source)] = OFF
    audio_synthesis_voice: Annotated[str | None, Field(max_length=200), BlankIsNone] = None
    audio_synthesis_instruction: Annotated[str | None, Field(max_length=2000), BlankIsNone] = None
    summarize_text_before_audio_synthesis: Annotated[bool, BeforeValidator(lambda on: on or False)] = False

    @property
    def speaks(self) -> bool:
        return self.audio_synthesis_source != OFF


def _may_serve(gateway: GatewayParameters, model: defaults.SpeechModel) -> bool:
    """Judges by the address alone, since a proxy may serve any provider's models."""
    address = gateway.speech.base_address or gateway.base_address
    return profiles.resolve(profiles.AUTO, address).name in (model.provider, profiles.GENERIC.name)


def check_speaking(parameters: SpeakingParameters, language: str | None, gateway: GatewayParameters) -> None:
    """Refuses settings that the chosen speech engine does not support."""
    source, name = parameters.audio_synthesis_source, parameters.audio_synthesis_voice

    def refuse(field: str, message: str) -> None:
        raise invalid_field(f"clientParameters.audioSynthesis{field}", message)

    if parameters.audio_synthesis_instruction and source in _WITHOUT_INSTRUCTIONS:
        engine = "The built-in voice" if source == INTEGRATED else source
        refuse("Instruction", f"{engine} takes no instruction. Clear it.")
    if source != INTEGRATED:
        if parameters.speaks and gateway.is_integrated and not gateway.speech.base_address:
            refuse(
                "Source", f"The gateway has no provider to serve {source}. Give it a speech address first."
            )
        if (offered := defaults.speech_model(source)) and not _may_serve(gateway, offered):
            refuse("Source", f"Give the gateway the speech address {offered.address} first.")
    elif not voice.can_speak():
        refuse("Voice", f"The built-in voice is missing: {voice.HOW_TO_INSTALL}")
    elif name and not voice.VOICE_NAME.fullmatch(name):
        refuse("Voice", "Name a Piper voice, such as en_GB-cori-high, or leave this empty.")
    elif not name and language and not voice.default_voice(language):
        refuse("Voice", f"There is no default voice for {language}. Name a Piper voice that speaks it.")
