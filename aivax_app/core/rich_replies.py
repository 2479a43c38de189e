"""Replies that are more than text. Each is plain data, which every door draws in its own way."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from aivax_app.core.wire import BlankIsNone, Distinct, NoneIsEmpty, Url, Wire

MAX_BUTTONS = 8
MAX_CARDS = 10
MAX_DETAILS = 8
MAX_FIELDS = 8
MAX_OPTIONS = 30
MAX_LABEL_LENGTH = 80
MAX_TEXT_LENGTH = 500

FieldType = Literal["Text", "LongText", "Email", "Phone", "Number", "Date", "Choice"]

Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LABEL_LENGTH),
    AfterValidator(lambda text: " ".join(text.split())),
]
OptionalLabel = Annotated[Label | None, BlankIsNone]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_LENGTH)]


class Buttons(Wire):
    """Pressing one sends its label as the visitor's message."""

    kind: Literal["buttons"] = "buttons"
    labels: Annotated[list[Label], Field(min_length=1, max_length=MAX_BUTTONS), Distinct]


class Detail(Wire):
    label: Label
    value: Paragraph


class Card(Wire):
    title: Label
    text: Annotated[Paragraph | None, BlankIsNone] = None
    price: OptionalLabel = None
    details: list[Detail] = Field(default_factory=list, max_length=MAX_DETAILS)
    image_url: Annotated[Url | None, BlankIsNone] = None
    url: Annotated[Url | None, BlankIsNone] = None
    link_label: OptionalLabel = None


class Cards(Wire):
    kind: Literal["cards"] = "cards"
    cards: list[Card] = Field(min_length=1, max_length=MAX_CARDS)


class Question(Wire):
    """A field of a form, as a model or an operator describes it."""

    label: Label
    type: FieldType = "Text"
    required: bool = False
    options: Annotated[list[Label], Field(max_length=MAX_OPTIONS), NoneIsEmpty, Distinct] = Field(
        default_factory=list
    )

    @model_validator(mode="after")
    def _choice_has_options(self) -> Self:
        if self.type == "Choice" and not self.options:
            raise ValueError("A choice needs at least one option.")
        return self

    def named(self, name: str = "") -> "FormField":
        return FormField(**dict(self), name=name or self.label)


class FormField(Question):
    name: str
    """The key of its value."""


def _distinct_labels(questions: list[Question]) -> list[Question]:
    if len({one.label.casefold() for one in questions}) < len(questions):
        raise ValueError("Give each field a label of its own.")
    return questions


Questions = Annotated[
    list[Question], Field(max_length=MAX_FIELDS), NoneIsEmpty, AfterValidator(_distinct_labels)
]


class Form(Wire):
    kind: Literal["form"] = "form"
    id: str
    title: str | None = None
    fields: list[FormField]
    consent: str | None = None
    """Only on a lead form, whose answers are saved on the person and not sent to the model."""


RichReply = Annotated[Buttons | Cards | Form, Field(discriminator="kind")]
