"""A chat client's lead form: when it is shown, and what it asks."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from aivax_app.core.rich_replies import OptionalLabel, Question, Questions
from aivax_app.core.wire import BlankIsNone, Wire, none_is

MAX_CONSENT_LENGTH = 1000

Need = Literal["Required", "Optional", "Off"]


def _known_region(code: str) -> str:
    import phonenumbers

    if code.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError("Enter a country's two-letter code, such as US, GB or BR.")
    return code.upper()


PhoneRegion = Annotated[Annotated[str, AfterValidator(_known_region)] | None, BlankIsNone]


class LeadForm(Wire):
    before_chat: Need = "Off"
    when_asked: bool = False
    title: OptionalLabel = None
    name: Need = "Required"
    email: Need = "Required"
    phone: Need = "Optional"
    fields: Questions = Field(default_factory=list, validate_default=True)
    consent_text: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=MAX_CONSENT_LENGTH), none_is("")
    ] = ""

    @model_validator(mode="before")
    @classmethod
    def _with_consent_text(cls, data: Any) -> Any:
        """With `validate_default`, the error would name the field in snake case."""
        return {"consentText": ""} | data if isinstance(data, dict) and "consent_text" not in data else data

    @field_validator("fields")
    @classmethod
    def _asks_something_new(cls, fields: list[Question], info: ValidationInfo) -> list[Question]:
        if any(field.label.lower() in ("name", "email", "phone", "consent") for field in fields):
            raise ValueError("Name, email, phone and consent have settings of their own. Use another label.")
        if not fields and all(info.data.get(name) == "Off" for name in ("name", "email", "phone")):
            raise ValueError("Ask for at least one detail.")
        return fields

    @field_validator("consent_text")
    @classmethod
    def _given_if_shown(cls, text: str, info: ValidationInfo) -> str:
        if not text and (info.data.get("before_chat", "Off") != "Off" or info.data.get("when_asked")):
            raise ValueError("Write what visitors agree to when they leave their details.")
        return text
