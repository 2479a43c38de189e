"""The ground rules of every JSON shape: camelCase names, checked values, errors that name the field."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializationInfo,
    StringConstraints,
    ValidationError,
    WrapSerializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from aivax_app.core import validation_messages
from aivax_app.core.errors import InvalidInput

Model = TypeVar("Model", bound=BaseModel)

MASK = "********"
_MAX_PROBLEMS = 20


class Wire(BaseModel):
    """A misspelt field is refused, since ignoring it would leave the sender believing that it works."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        allow_inf_nan=False,
        # A server uses few of the shapes, and each one's validator holds memory.
        defer_build=True,
    )

    unsupported: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    """AIVAX fields that we do not support. They are refused unless empty or set to a value listed here."""

    secrets: ClassVar[Mapping[str, str | tuple[str, ...] | None]] = {}
    """Maps each `Secret` or `Headers` field to the fields with the URLs that it is sent to, if any."""

    read_only: ClassVar[tuple[str, ...]] = ()
    """What a read adds besides `id`. A body with an `id` is a read sent back, so these are passed over."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unsupported(cls, data: Any) -> Any:
        if cls.read_only and isinstance(data, dict) and "id" in data:
            data = {name: value for name, value in data.items() if name not in ("id", *cls.read_only)}
        if not cls.unsupported or not isinstance(data, dict):
            return data
        for name, harmless in cls.unsupported.items():
            if _asks_for_something(data.get(name), harmless):
                raise ValueError(f"{name} is not supported by this server.")
        return {name: value for name, value in data.items() if name not in cls.unsupported}

    def merged(self, changes: Self | None) -> Self:
        """A copy with the fields that `changes` was given. Nested values are replaced whole."""
        if changes is None:
            return self
        return self.model_copy(update={name: getattr(changes, name) for name in changes.model_fields_set})

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_storage(self) -> str:
        """JSON with the secrets in it, for `store.secrets.seal`."""
        return self.model_dump_json(context={"reveal": True})


def _asks_for_something(value: Any, harmless: tuple[Any, ...]) -> bool:
    if isinstance(value, dict):
        return any(_asks_for_something(item, harmless) for item in value.values())
    return bool(value) and value not in harmless


def parse(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise invalid_input(error.errors()) from None


def invalid_input(errors: Iterable[Mapping[str, Any]]) -> InvalidInput:
    first_few = list(errors)[:_MAX_PROBLEMS]
    return invalid_fields((".".join(map(str, one["loc"])), validation_messages.of(one)) for one in first_few)


def invalid_field(field: str, message: str) -> InvalidInput:
    return invalid_fields([(field, message)])


def invalid_fields(problems: Iterable[tuple[str, str]]) -> InvalidInput:
    details = [{"field": field, "message": message} for field, message in problems]
    return InvalidInput(": ".join(filter(None, details[0].values())), details=details)


def _blank_to_none(value: Any) -> Any:
    return (value.strip() or None) if isinstance(value, str) else value


def _http_url(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in urlsplit(url).netloc:
        raise ValueError("Enter a full address that starts with https:// or http://.")
    return url


def _masked(value: str, _: Any, info: SerializationInfo) -> str:
    return value if info.context and info.context.get("reveal") else MASK


def _header_safe(value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise ValueError("This holds a line break or a character outside ASCII. Copy it again.")
    return value


def none_is(default: Any) -> BeforeValidator:
    """For fields that typed clients send as null when they are not set."""
    return BeforeValidator(lambda value: default if value is None else value)


BlankIsNone = BeforeValidator(_blank_to_none)
Distinct = AfterValidator(lambda items: list(dict.fromkeys(items)))
NoneIsEmpty = BeforeValidator(lambda value: [] if value is None else value)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Url = Annotated[str, StringConstraints(max_length=2048), AfterValidator(_http_url)]
Secret = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=4096),
    AfterValidator(_header_safe),
    WrapSerializer(_masked),
]
"""Reads as `MASK` everywhere but in `Wire.to_storage`."""
Headers = Annotated[
    dict[
        Annotated[
            str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9_.!#$%&'*+^`|~-]{1,200}$")
        ],
        Secret,
    ],
    Field(max_length=30),
    BeforeValidator(lambda value: {} if value is None else value),
]
Metadata = Annotated[
    dict[Annotated[str, Field(max_length=200)], Annotated[str, Field(max_length=8000)]],
    Field(max_length=100),
    BeforeValidator(lambda value: {} if value is None else value),
]
