"""Finds a form that a session was shown, and checks the answers to it."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import Annotated

from pydantic import Field
from sqlmodel import col

from aivax_app.chat.clients.strings import Strings
from aivax_app.chat.handoffs import handoffs
from aivax_app.chat.sessions import history
from aivax_app.chat.tables import SessionMessage
from aivax_app.core.errors import NotFound
from aivax_app.core.foreign_json import storable
from aivax_app.core.rich_replies import Form, FormField
from aivax_app.core.wire import Wire, invalid_fields
from aivax_app.store.database import Db, reads

MAX_LINE_LENGTH = 254
MAX_LONG_TEXT_LENGTH = 2000

Values = dict[str, str]


class Answers(Wire):
    values: Annotated[Values, Field(max_length=100, description="By the `name` of each field.")]
    consent: str | None = Field(default=None, description="A lead form's consent text, as it was accepted.")


class _Refused(Exception):
    """Its argument is the key of the reason in the visitors' catalogues."""


@reads
def shown_in(db: Db, session_id: str, form_id: str) -> Form:
    holds_it = col(SessionMessage.body).contains(f'"kind":"form","id":"{form_id}"', autoescape=True)
    row = history.last(db, session_id, SessionMessage.role == "tool", holds_it)
    form = row.message.shown if row else None
    if not isinstance(form, Form):
        raise NotFound("This conversation has no such form.", code="form_gone")
    return form


def checked(form: Form, given: Values, phone_region: str | None, strings: Strings) -> Values:
    """The answers in their standard form, without the empty ones. The error names every bad field."""
    names = {field.name for field in form.fields}
    problems = [(name[:100], "The form has no such field.") for name in given if name not in names]
    values: Values = {}
    for field in form.fields:
        try:
            if value := _value(field, storable(given.get(field.name, "")), phone_region):
                values[field.name] = value
        except _Refused as refusal:
            problems.append((field.name, strings[refusal.args[0]].format(limit=max_length(field))))
    if not (problems or values):
        problems.append((form.fields[0].name, strings["form_empty"]))
    if problems:
        raise invalid_fields(problems)
    return values


def as_message(form: Form, values: Values) -> str:
    return "\n".join(f"{field.label}: {values[field.name]}" for field in form.fields if field.name in values)


def max_length(field: FormField) -> int:
    return MAX_LONG_TEXT_LENGTH if field.type == "LongText" else MAX_LINE_LENGTH


def _value(field: FormField, typed: str, phone_region: str | None) -> str:
    text = typed.strip() if field.type == "LongText" else " ".join(typed.split())
    if not text:
        if field.required:
            raise _Refused("form_required")
        return ""
    if len(text) > max_length(field):
        raise _Refused("form_too_long")
    match field.type:
        case "Email" if not handoffs.is_email(text):
            raise _Refused("problem_email_invalid")
        case "Choice" if text not in field.options:
            raise _Refused("form_bad_choice")
        case "Phone":
            return _phone(text, phone_region)
        case "Number":
            return _number(text)
        case "Date":
            return _date(text)
    return text


def _phone(text: str, region: str | None) -> str:
    import phonenumbers

    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(text, region)
        if phonenumbers.is_valid_number(number):
            written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            return f"{written} x{number.extension}" if number.extension else written
    raise _Refused("form_bad_phone")


def _number(text: str) -> str:
    """Separators stay as typed, since "1,500" is a different number in different countries."""
    digits = "".join(str(unicodedata.decimal(one, one)) for one in text.replace("\u066b", "."))
    if not re.fullmatch(r"[-+]?([0-9]+|[0-9]{1,3}([., ][0-9]{3})+)([.,][0-9]+)?", digits):
        raise _Refused("form_bad_number")
    return digits


def _date(text: str) -> str:
    with suppress(ValueError):
        if date.fromisoformat(text).isoformat() == text:
            return text
    raise _Refused("form_bad_date")
