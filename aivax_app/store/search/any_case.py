"""Case-insensitive comparison. SQLite folds only ASCII, so other text is tried in its usual casings."""

from typing import Any

from sqlalchemy import ColumnElement, func, or_

from aivax_app.core.foreign_json import storable


def equals(column: Any, typed: str) -> ColumnElement[bool]:
    return func.lower(column).in_([func.lower(spelling) for spelling in _spellings(typed)])


def contains(column: Any, typed: str) -> ColumnElement[bool]:
    return or_(*(column.icontains(spelling, autoescape=True) for spelling in _spellings(typed)))


def _spellings(typed: str) -> list[str]:
    typed = storable(typed)
    return [typed] if typed.isascii() else sorted({typed, typed.lower(), typed.upper(), typed.title()})
