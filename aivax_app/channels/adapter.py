"""What the shared flow needs from a provider."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from aivax_app.wire import Wire


def _seconds(duration: Any) -> Any:
    """Earlier AIVAX clients send HH:MM:SS."""
    parts = duration.split(":") if isinstance(duration, str) else ()
    if len(parts) == 3 and all(part.isdecimal() for part in parts):
        return int(parts[0]) * 3600 + int(parts[1]) * 60 + int(parts[2])
    return duration


class IntegrationSettings(Wire):
    """Every field has a default, so that an edit can name only some; see `Adapter.required`."""

    session_duration: Annotated[int, BeforeValidator(_seconds)] = Field(default=10_800, ge=60, le=7_776_000)


Settings = TypeVar("Settings", bound=IntegrationSettings)


@dataclass(frozen=True)
class Link(Generic[Settings]):
    """One chat client's integration with one provider."""

    settings: Settings
    hook_key: str
    account: Mapping[str, str]
    """What `Adapter.check` last learnt, such as the bot's username. Empty until it has succeeded."""


class Media(BaseModel):
    kind: Literal["image", "voice", "audio", "video", "document"]
    name: str
    size: int | None = None
    reference: dict[str, Any]
    """Whatever `Adapter.download` needs."""


class Incoming(BaseModel):
    """One message that calls for an answer. It is stored as JSON until it has one."""

    key: str
    """The same for each delivery of this message, and for no other message of the integration."""
    aliases: list[str]
    """Every id that this conversation came with. The first becomes the tag of a new one."""
    address: dict[str, Any]
    """Whatever `Adapter.send_text` needs to answer it."""
    display_name: str = ""
    language: str | None = None
    text: str = ""
    """Its text or caption. A location or a contact is put into words here."""
    command: str | None = None
    """Such as `reset`, in lower case and without a bot's name. `text` still holds it as it was typed."""
    media: list[Media] = Field(default_factory=list)
    album: str | None = None
    in_group: bool = False


class ChannelFailed(Exception):
    """`cause` and `advice` are for staff, and hold no token or address."""

    def __init__(
        self, cause: str, advice: str = "", *, permanent: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice
        self.permanent = permanent
        self.retry_after = retry_after


@dataclass(frozen=True)
class Piece:
    """One message's worth of an answer."""

    marked_up: str
    plain: str


class Adapter(Protocol[Settings]):
    """Whatever reaches the network raises `ChannelFailed`, has a deadline, and makes one attempt."""

    name: str
    """As in the API's paths, such as `EvolutionApi`."""
    title: str
    wire_key: str
    """Its key under `integrations`."""
    channel: str
    """Of its sessions and logs: `telegram`, `zapi`, `evolution` or `kapso`."""
    hook_path: str
    """Under /api/v1/intl, with `{client_id}` and `{hook_key}`."""
    markup: Literal["telegram", "whatsapp"]
    settings_type: type[Settings]
    required: tuple[str, ...]
    reply_window: timedelta | None
    """How long after a user's message the provider lets us write."""
    typing_seconds: float | None
    """How long `show_typing` lasts, or None if the provider has no such call."""

    def authenticate(self, link: Link[Settings], headers: Mapping[str, str], body: bytes) -> None:
        """Raises `NotAuthenticated`. The hook key in the path has been checked."""
        ...

    def parse(self, link: Link[Settings], headers: Mapping[str, str], payload: Any) -> list[Incoming]:
        """Never raises: whatever is no message for us gives nothing."""
        ...

    def reported_failure(self, headers: Mapping[str, str], payload: Any) -> ChannelFailed | None:
        """If this webhook says that a send, though accepted, was not delivered."""
        ...

    async def download(self, link: Link[Settings], media: Media, max_bytes: int) -> bytes: ...

    async def send_text(self, link: Link[Settings], address: dict[str, Any], piece: Piece) -> None: ...

    async def send_voice(self, link: Link[Settings], address: dict[str, Any], ogg_opus: bytes) -> None: ...

    async def show_typing(self, link: Link[Settings], address: dict[str, Any]) -> None: ...

    async def check(self, link: Link[Settings]) -> dict[str, str]:
        """Tries the credentials. Returns the next `Link.account`, with a `label` to show the operator."""
        ...

    async def register(self, link: Link[Settings], webhook_url: str) -> None: ...

    async def unregister(self, link: Link[Settings], webhook_url: str) -> None: ...
