"""Where a gateway sends sound to be transcribed, and text to be spoken."""

import re
from typing import Annotated, ClassVar, Protocol

from pydantic import AfterValidator, Field

from aivax_app.core import defaults
from aivax_app.core.wire import BlankIsNone, Secret, Url, Wire, invalid_field
from aivax_app.providers.connection import Upstream


def _without_route(address: str) -> str:
    return re.sub("/audio/(speech|transcriptions)$", "", address.rstrip("/"))


class SpeechEndpoint(Wire):
    """With no address, the gateway's own provider and key are used."""

    base_address: Annotated[Annotated[Url, AfterValidator(_without_route)] | None, BlankIsNone] = None
    api_key: Annotated[Secret | None, BlankIsNone] = None

    secrets: ClassVar = {"api_key": "base_address"}


class TranscriptionEndpoint(SpeechEndpoint):
    """With no model, the built-in one transcribes."""

    model_name: Annotated[str | None, Field(max_length=300), BlankIsNone] = None


class VoiceParameters(Protocol):
    """The part of `GatewayParameters` that speech needs."""

    base_address: str
    api_key: str | None
    transcription: TranscriptionEndpoint
    speech: SpeechEndpoint

    @property
    def is_integrated(self) -> bool: ...

    def upstream(self) -> Upstream: ...


def check_voice(parameters: VoiceParameters) -> None:
    listening = parameters.transcription
    for name, endpoint in (("transcription", listening), ("speech", parameters.speech)):
        if endpoint.api_key and not endpoint.base_address:
            raise invalid_field(
                f"parameters.{name}.baseAddress", "Enter the address that the key is for, or remove the key."
            )
    if listening.base_address and not listening.model_name:
        raise invalid_field(
            "parameters.transcription.modelName", f"Name the model, such as {defaults.TRANSCRIPTION_MODEL}."
        )
    if listening.model_name and not listening.base_address and parameters.is_integrated:
        raise invalid_field(
            "parameters.transcription.baseAddress",
            "This gateway has no provider of its own. Enter the address that serves this model.",
        )
