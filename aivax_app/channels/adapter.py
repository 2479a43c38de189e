"""What the shared flow needs from a provider."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.loose_json import Loose
from aivax_app.channels.outgoing.markup import Markup, Piece
from aivax_app.chat.clients.parameters import InputMode
from aivax_app.core.wire import Distinct, NoneIsEmpty, Wire

_READ_ONLY = ("hookKey", "webhookUrl", "health")


def _seconds(duration: Any) -> Any:
    """Earlier AIVAX clients send HH:MM:SS."""
    parts = duration.split(":") if isinstance(duration, str) else ()
    if len(parts) == 3 and all(part.isdecimal() for part in parts):
        return int(parts[0]) * 3600 + int(parts[1]) * 60 + int(parts[2])
    return duration


class IntegrationSettings(Wire):
    """Every field has a default, so that an edit can name only some."""

    session_duration: Annotated[int, BeforeValidator(_seconds)] = Field(default=10_800, ge=60, le=7_776_000)
    # Apart from the chat client's, which leaves audio off: a messenger cannot hide its microphone.
    input_modes: Annotated[list[InputMode], NoneIsEmpty, Distinct] = Field(
        default_factory=lambda: list(get_args(InputMode))
    )

    required: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _may_be_sent_back_as_read(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if k not in _READ_ONLY} if isinstance(data, dict) else data

    @property
    def polls(self) -> bool:
        return False


Settings = TypeVar("Settings", bound=IntegrationSettings)
Address = dict[str, str | int | None]
"""Whatever an adapter needs to write to a conversation."""


class Media(BaseModel):
    name: str
    is_voice: bool = False
    size: int | None = None
    reference: dict[str, str]
    """Whatever `Adapter.download` needs."""


class Incoming(BaseModel):
    """One message that calls for an answer. It is stored as JSON until it has one."""

    key: str
    """The same for each delivery of this message, and for no other message of the integration."""
    aliases: list[str]
    """Every id that this conversation came with. The first becomes the tag of a new one."""
    address: Address
    display_name: str = ""
    language: str | None = None
    text: str = ""
    """Its text or caption. A location or a contact is put into words here."""
    command: str | None = None
    """Such as `reset`, in lower case and without a bot's name. `text` still holds it as it was typed."""
    media: Media | None = None
    in_album: bool = False
    group: str | None = None
    """The title of the group that it was written in."""


@dataclass(frozen=True)
class Undelivered:
    """A provider's word that a reply which it had accepted did not arrive."""

    key: str
    aliases: list[str]
    failure: ChannelFailed


@dataclass(frozen=True)
class Adapter(ABC, Generic[Settings]):
    """One integration's line to its provider. A call makes one attempt, and raises `ChannelFailed`."""

    settings: Settings
    hook_key: str
    account: Mapping[str, str]
    """What `check` last learnt, such as the bot's username. Empty until it has succeeded."""

    name: ClassVar[str]
    """As in the API's paths, such as `EvolutionApi`."""
    title: ClassVar[str]
    channel: ClassVar[str]
    """Of its sessions and logs."""
    messenger: ClassVar[Literal["Telegram", "WhatsApp"]]
    markup: ClassVar[Markup]
    settings_type: ClassVar[type[IntegrationSettings]]
    hook_path: ClassVar[str]
    """With `{client_id}` and `{hook_key}`."""
    max_hook_megabytes: ClassVar[int] = 4
    reply_window: ClassVar[timedelta | None] = None
    """How long after a user's message the provider lets us write."""
    typing_seconds: ClassVar[float | None] = None
    """How often to call `show_typing`, or None if the provider has no such call."""

    def is_authentic(self, headers: Mapping[str, str], body: bytes) -> bool:
        """Of a webhook whose hook key is right."""
        return True

    def needs_account(self, payload: Loose) -> bool:
        """Whether `parse` cannot judge this before `check` has succeeded."""
        return False

    @abstractmethod
    def parse(self, headers: Mapping[str, str], payload: Loose) -> list[Incoming | Undelivered]:
        """Never raises: whatever is not for us gives nothing."""

    @abstractmethod
    async def download(self, media: Media, max_bytes: int) -> bytes: ...

    @abstractmethod
    async def send_text(self, address: Address, piece: Piece) -> None: ...

    @abstractmethod
    async def send_voice(self, address: Address, ogg_opus: bytes) -> None: ...

    async def show_typing(self, address: Address) -> None:
        return None

    @abstractmethod
    async def check(self) -> dict[str, str]:
        """Tries the credentials. Returns the next `account`, with a `label` to show the operator."""

    @abstractmethod
    async def webhooks(self) -> list[str] | None:
        """Where the provider delivers messages now. None if its reply does not say."""

    @property
    @abstractmethod
    def account_id(self) -> str:
        """The bot, instance or number, which a new token for it does not change."""

    @abstractmethod
    async def register(self, webhook_url: str) -> None: ...

    @abstractmethod
    async def unregister(self, webhook_url: str) -> None: ...
