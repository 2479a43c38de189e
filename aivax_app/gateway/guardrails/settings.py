"""A gateway's `guardrails` and `moderationParameters`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from aivax_app.core.wire import BlankIsNone, Distinct, NoneIsEmpty, Wire, none_is

MAX_TERMS = 1000
MAX_TERM_LENGTH = 100
MAX_RULES_LENGTH = 4000
MAX_REPLY_LENGTH = 1000
MAX_PHONE_REGIONS = 5

Kind = Literal["Card", "Iban", "Email", "Phone", "Cpf"]

_USUAL_REGIONS = ("US", "BR")


def _has_a_word(term: str) -> str:
    if not any(map(str.isalnum, term)):
        raise ValueError("A blocked term needs a letter or a digit.")
    return term


def _region(code: str) -> str:
    code = code.strip().upper()
    # Every stored gateway has the usual ones, and must open without loading the library.
    if code not in _USUAL_REGIONS:
        import phonenumbers

        if code not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError("Enter a country's two-letter code, such as US, BR or PT.")
    return code


Term = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_TERM_LENGTH), AfterValidator(_has_a_word)
]
Rules = Annotated[Annotated[str, Field(max_length=MAX_RULES_LENGTH)] | None, BlankIsNone]
Threshold = Annotated[int, Field(ge=0, le=10)]


class Guardrails(Wire):
    blocked_terms: Annotated[list[Term], Field(max_length=MAX_TERMS), NoneIsEmpty, Distinct] = Field(
        default_factory=list, description="Whole words or phrases. A `*` at either end allows more letters."
    )
    redact: Annotated[list[Kind], NoneIsEmpty, Distinct] = Field(default_factory=list)
    phone_regions: Annotated[
        list[Annotated[str, AfterValidator(_region)]],
        Field(max_length=MAX_PHONE_REGIONS),
        BeforeValidator(lambda given: list(_USUAL_REGIONS) if given is None else given),
        Distinct,
    ] = Field(
        default_factory=lambda: list(_USUAL_REGIONS),
        description="The countries whose phone numbers are recognised without a leading `+`.",
    )
    topics: Rules = Field(default=None, description="What the assistant may talk about, in your own words.")
    reply: Annotated[Annotated[str, Field(max_length=MAX_REPLY_LENGTH)] | None, BlankIsNone] = Field(
        default=None, description="What the user is told when a rule refuses."
    )
    on_check_failure: Annotated[Literal["Stop", "Answer"], none_is("Stop")] = "Stop"
    mark_data: Annotated[Literal["Auto", "Always", "Never"], none_is("Auto")] = Field(
        default="Auto", description="`Auto` marks passages and tool results once any other rule is set."
    )

    @property
    def has_rules(self) -> bool:
        return bool(self.blocked_terms or self.redact or self.topics)


class ModerationParameters(Wire):
    """A threshold of 0 is off. Otherwise a message is refused at a score of 11 minus the threshold."""

    mode: Literal["LayeredGuardrail", "SelfAssessment"] = "LayeredGuardrail"
    additional_rules: Rules = None
    violence_threshold: Threshold = 0
    sexual_explicit_threshold: Threshold = 0
    political_threshold: Threshold = 0
    dangerous_content_threshold: Threshold = 0
    jailbreak_threshold: Threshold = 0

    @model_validator(mode="before")
    @classmethod
    def _without_empty_values(cls, data: Any) -> Any:
        """AIVAX's clients send every field that they know, and one that is empty asks for nothing."""
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value}
        return data or {}

    @property
    def limits(self) -> dict[str, int]:
        """For each category that is on, the lowest score that is refused."""
        thresholds = {
            "violence": self.violence_threshold,
            "sexual": self.sexual_explicit_threshold,
            "political": self.political_threshold,
            "dangerous": self.dangerous_content_threshold,
            "jailbreak": self.jailbreak_threshold,
        }
        return {name: 11 - value for name, value in thresholds.items() if value}

    @property
    def has_rules(self) -> bool:
        return bool(self.additional_rules or self.limits)
