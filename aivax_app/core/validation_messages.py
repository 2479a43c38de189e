"""Plain wording for pydantic's validation errors. Each has a line in the console's catalogue."""

from collections.abc import Mapping
from typing import Any

REQUIRED = "This field is required."

# By the error's type, with the keys of its context: https://docs.pydantic.dev/latest/errors/validation_errors/
_BY_TYPES = {
    "extra_forbidden": "This field is not known.",
    "missing": REQUIRED,
    "string_too_short": "Use at least {min_length} characters.",
    "string_too_long": "Use at most {max_length} characters.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give at most {max_length}.",
    "greater_than": "Enter more than {gt}.",
    "greater_than_equal": "Enter {ge} or more.",
    "less_than": "Enter less than {lt}.",
    "less_than_equal": "Enter {le} or less.",
    "literal_error enum": "Choose one of: {expected}.",
    "string_pattern_mismatch": "This has a character or a length that is not allowed.",
    "string_type string_unicode": "Enter text.",
    "int_type int_parsing int_from_float int_parsing_size": "Enter a whole number.",
    "float_type float_parsing finite_number": "Enter a number.",
    "bool_type bool_parsing": "Give true or false.",
    "list_type tuple_type set_type": "Give a list.",
    "model_type model_attributes_type dict_type": "Give an object.",
    "uuid_type uuid_parsing": "This is not an id.",
    "date_type date_parsing date_from_datetime_parsing date_from_datetime_inexact": (
        "Enter a date, such as 2030-12-31."
    ),
    "datetime_type datetime_parsing datetime_from_date_parsing": (
        "Enter a date and time, such as 2030-12-31T18:00:00Z."
    ),
    "zoneinfo_str": "Enter a time zone, such as Europe/Lisbon.",
}
WORDINGS = {kind: wording for kinds, wording in _BY_TYPES.items() for kind in kinds.split()}


def of(error: Mapping[str, Any]) -> str:
    kind, context = error["type"], error.get("ctx", {})
    is_blank = kind == "string_too_short" and context["min_length"] == 1
    if is_blank or (kind in WORDINGS and kind.endswith("_type") and error.get("input", "") is None):
        return REQUIRED
    if kind not in WORDINGS:
        # Our own validators' sentences, and the few of pydantic's that only a program can cause.
        return error["msg"].removeprefix("Value error, ")
    return WORDINGS[kind].format_map({name: _plain(value) for name, value in context.items()})


def _plain(value: object) -> str:
    return str(value).removesuffix(".0").replace("' or '", "', '")
