"""A parsed filter, and whether a document passes it.

A condition on a placeholder that has no value is neither true nor false, like NULL in SQL. So `not` cannot
turn it into a match, while the other side of an `or` still counts.
"""

import calendar
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from aivax_app.store.search.search_terms import fold

USER_ID = "user.id"
PLACEHOLDER = re.compile(r"\{(user\.id|metadata\.[^{}\s](?:[^{}]*[^{}\s])?)\}")
NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
DATES = ("createdAt", "updatedAt")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
TEXT_TESTS = {"contains": operator.contains, "startswith": str.startswith, "endswith": str.endswith}

_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?")
_SPANS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_ABSENT = object()


class Template(NamedTuple):
    """Text with placeholders. One that stands outside quotes may also be a number."""

    text: str
    is_quoted: bool


class Relative(NamedTuple):
    """`now`, moved by an amount of a unit."""

    amount: int
    unit: str

    def since(self, moment: datetime) -> datetime:
        if self.unit in _SPANS:
            return moment + timedelta(**{_SPANS[self.unit]: self.amount})
        months = self.amount * (12 if self.unit == "y" else 1)
        year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
        return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


Value = str | int | float | bool | None | datetime | Relative | Template


@dataclass(frozen=True)
class Condition:
    """Holds if it holds for any of `values`. The parser turns `in` and `!=` into `=` or `has`."""

    field: str
    path: tuple[str, ...]
    operator: str
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Group:
    operator: Literal["and", "or", "not"]
    parts: "tuple[Filter, ...]"


Filter = Condition | Group
Test = Callable[[Mapping[str, Any]], bool | None]
"""Takes a document's fields. None means that the outcome depends on a missing value."""


def all_of(*filters: Filter | None) -> Filter | None:
    given = tuple(one for one in filters if one is not None)
    return Group("and", given) if len(given) > 1 else next(iter(given), None)


def conditions_of(filter: Filter) -> Iterator[Condition]:
    if isinstance(filter, Condition):
        yield filter
    else:
        for part in filter.parts:
            yield from conditions_of(part)


def placeholders_of(filter: Filter) -> list[str]:
    templates = (one for each in conditions_of(filter) for one in each.values if isinstance(one, Template))
    return sorted({name for template in templates for name in PLACEHOLDER.findall(template.text)})


def as_number(text: str) -> int | float | None:
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return None
    return int(text) if text.lstrip("-").isdigit() and len(text) < 400 else float(text)


def as_date(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text) if _DATE.fullmatch(text) else None
    except ValueError:
        return None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def as_test(filter: Filter, bound: Mapping[str, str], moment: datetime) -> Test:
    """`bound` has the placeholders' values by name, and `moment` is `now`."""
    if isinstance(filter, Condition):
        return _condition_test(filter, bound, moment)
    tests = [as_test(part, bound, moment) for part in filter.parts]
    if filter.operator == "not":
        return lambda fields: None if (holds := tests[0](fields)) is None else not holds
    decisive = filter.operator == "or"

    def joined(fields: Mapping[str, Any]) -> bool | None:
        outcome = not decisive
        for test in tests:
            if (holds := test(fields)) is decisive:
                return decisive
            if holds is None:
                outcome = None
        return outcome

    return joined


class _Exact(NamedTuple):
    """Text that holds a user's id. `Ana` and `ana` are two people, so it is not folded."""

    text: str


def _condition_test(condition: Condition, bound: Mapping[str, str], moment: datetime) -> Test:
    resolved = [_resolved(condition, value, bound, moment) for value in condition.values]
    otherwise = False if all(resolved) else None
    holds = _comparison(condition.operator, [value for values in resolved for value in values])

    def test(fields: Mapping[str, Any]) -> bool | None:
        stored = fields[condition.field]
        for key in condition.path:
            stored = stored.get(key, _ABSENT) if isinstance(stored, dict) else _ABSENT
        return (stored is not _ABSENT and holds(stored)) or otherwise

    return test


def _resolved(condition: Condition, value: Value, bound: Mapping[str, str], moment: datetime) -> list[Any]:
    """What a value stands for. Nothing, if a placeholder is missing, blank or of the wrong kind."""
    if isinstance(value, Relative):
        return [value.since(moment)]
    if not isinstance(value, Template):
        return [value]
    names = PLACEHOLDER.findall(value.text)
    if not all(fold(bound.get(name, "")).strip() for name in names):
        return []
    text = PLACEHOLDER.sub(lambda placeholder: bound[placeholder[1]], value.text)
    if condition.field in DATES:
        return [date] if (date := as_date(text)) else []
    number = None if value.is_quoted else as_number(text)
    if condition.operator in ORDERINGS:
        return [] if number is None else [number]
    # Only a number's own spelling counts, so that the id 007 is not the id 7.
    is_number = number is not None and str(number) == text and condition.operator not in TEXT_TESTS
    return [_Exact(text) if USER_ID in names else text, *([number] if is_number else [])]


def _comparison(name: str, values: list[Any]) -> Callable[[Any], bool]:
    if name == "exists":
        return lambda _: True
    if not values:
        return lambda _: False
    first = values[0]
    if name in ORDERINGS:
        kinds = (datetime,) if isinstance(first, datetime) else (int, float)
        return lambda stored: type(stored) in kinds and ORDERINGS[name](stored, first)
    if name in TEXT_TESTS:
        plain, wanted = (str, first.text) if isinstance(first, _Exact) else (_folded, _folded(first))
        return lambda stored: isinstance(stored, str) and TEXT_TESTS[name](plain(stored), wanted)
    exact = {value.text for value in values if isinstance(value, _Exact)}
    keys = {_key(value) for value in values if not isinstance(value, _Exact)}

    def equals(stored: Any) -> bool:
        return not isinstance(stored, list | dict) and (stored in exact or _key(stored) in keys)

    return equals if name == "=" else lambda stored: isinstance(stored, list) and any(map(equals, stored))


def _key(value: Any) -> Any:
    """Equal for values that the language calls equal. Python alone would take `true` for 1."""
    return _folded(value).rstrip(" ") if isinstance(value, str) else (isinstance(value, bool), value)


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else fold(text)
