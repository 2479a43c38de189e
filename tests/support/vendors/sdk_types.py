"""Checks JSON against the openai SDK's request types.

Pydantic would not do: it checks an `Iterable` only when it is read, so the first arm of a union always fits.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


def mismatches(value, kind, where=""):
    """A list of (path, what is wrong). Unknown fields are wrong."""
    origin, arms = get_origin(kind), get_args(kind)
    if kind in (object, Any):
        return []
    if origin in (Required, NotRequired, Annotated):
        return mismatches(value, arms[0], where)
    if origin in (Union, UnionType):
        return min((mismatches(value, arm, where) for arm in arms), key=lambda found: _distance(found, where))
    if is_typeddict(kind) and isinstance(value, dict):
        return _in_fields(value, _fields(kind), where)
    if origin is Literal:
        fits = value in arms
    elif origin and issubclass(origin, Mapping):
        if fits := isinstance(value, dict):
            return [one for name in value for one in mismatches(value[name], arms[1], f"{where}.{name}")]
    elif origin and issubclass(origin, Iterable):
        if fits := isinstance(value, list):
            return [
                one for at, item in enumerate(value) for one in mismatches(item, arms[0], f"{where}[{at}]")
            ]
    else:
        fits = type(value) in {float: (int, float), None: (NoneType,)}.get(kind, (kind,))
    return [] if fits else [(where, "Invalid value for")]


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)


def _in_fields(value, fields, where):
    found = []
    for name in fields | value:
        path = f"{where}.{name}".lstrip(".")
        if name not in fields:
            found.append((path, "Unknown parameter:"))
        elif name in value:
            found += mismatches(value[name], fields[name], path)
        elif get_origin(fields[name]) is Required:
            found.append((path, "Missing required parameter:"))
    return found


def _distance(found, where):
    """How badly a value fits one member of a union. A wrong JSON type or tag counts most."""
    return sum(100 if path in (where, f"{where}.type", f"{where}.role") else 1 for path, _ in found)
