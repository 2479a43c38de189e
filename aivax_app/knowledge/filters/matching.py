"""Finds the documents that pass a filter.

The filter runs here and not in SQL, because the two databases fold case and accents, and compare JSON,
each in its own way. Only the columns that it names are read.
"""

import time
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import pydantic_core
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from aivax_app.core.errors import InvalidInput
from aivax_app.knowledge.filters import conditions
from aivax_app.knowledge.filters.conditions import Filter
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.store.columns import now
from aivax_app.store.database import Db, is_postgres, reads

SECONDS = 10
AUDIENCE = "correctionAudience"
"""The key in a correction's metadata that names the gateway and the values that it was written for."""

# A long scan gives its thread back this often, so that other reads do not wait for it.
_SLICE_SECONDS = 0.1
_JSON = ("tags", "metadata")
_COLUMNS: dict[str, Any] = {
    "name": Document.name,
    "content": Document.contents,
    "reference": Document.reference,
    "createdAt": Document.created_at,
    "updatedAt": Document.updated_at,
    # As text, so that the many documents with the same labels are parsed and judged once.
    "tags": sa.cast(col(Document.tags), sa.Text),
    "metadata": sa.cast(col(Document.meta), sa.Text),
}

Where = sa.ColumnElement[bool]


class Scope(NamedTuple):
    """A gateway's filter, for one caller."""

    filter: Filter
    gateway_id: str
    bound: Mapping[str, str]
    """The values of the placeholders, by name. A missing one is empty."""

    @property
    def audience(self) -> dict[str, str]:
        return {"gateway": self.gateway_id, **self.bound}


async def where(filters: Mapping[str, Filter | None], scope: Scope | None = None) -> Where | None:
    """A condition on `Document`, from a filter for each collection's id. None if nothing is filtered."""
    if scope is None and not any(filters.values()):
        return None
    started, deadline = now(), time.monotonic() + SECONDS
    whole, passed = [], []
    for collection_id, filter in filters.items():
        if scope is None and filter is None:
            whole.append(collection_id)
            continue
        judge, after = _Judge(filter, scope, started), ""
        while after is not None:
            if time.monotonic() > deadline:
                raise InvalidInput(
                    f"The filter took longer than {SECONDS} s. Conditions on content are the slowest."
                )
            found, after = await _scan(collection_id, judge, after)
            passed += found
    # A document that changed after it was judged may now be someone else's.
    unchanged = sa.and_(_among(passed), col(Document.updated_at) <= started)
    return sa.or_(col(Document.collection_id).in_(whole), unchanged) if whole else unchanged


async def searchable(filters: Mapping[str, Filter | None], scope: Scope | None = None) -> Where | None:
    """As `where`, for a search. A queued document's passages are of its old text, which had other labels."""
    passing = await where(filters, scope)
    return None if passing is None else sa.and_(passing, col(Document.index_state) != IndexState.QUEUED.value)


def allows_all(db: Db, scope: Scope | None, documents: Where) -> bool:
    """Whether the caller may read every one of these documents."""
    if scope is None:
        return True
    judge = _Judge(None, scope, now())
    with db.connection().execute(judge.rows().where(documents)) as found:
        return all(judge.passes(*row) for _, _, *row in found)


class _Judge:
    def __init__(self, filter: Filter | None, scope: Scope | None, moment: datetime) -> None:
        self._scope = scope
        self._asked = filter and conditions.as_test(filter, {}, moment)
        self._allowed = scope and conditions.as_test(scope.filter, scope.bound, moment)
        given = [one for one in (filter, scope and scope.filter) if one]
        named = {condition.field for one in given for condition in conditions.conditions_of(one)}
        self._fields = sorted(named | {"metadata"} if scope else named)
        self.passes: Callable[..., bool] = (
            lru_cache(1024)(self._passes) if named <= {*_JSON, "reference"} else self._passes
        )

    def rows(self) -> sa.Select[*tuple[Any, ...]]:
        """Each document's id and name, and then the arguments of `passes`."""
        judged = (_COLUMNS[name].label(None) for name in self._fields)
        rows = sa.select(col(Document.id), col(Document.name), *judged)
        return rows.execution_options(yield_per=10 if "content" in self._fields else 500)

    def _passes(self, *row: Any) -> bool:
        pairs = zip(self._fields, row, strict=True)
        fields = {name: pydantic_core.from_json(value) if name in _JSON else value for name, value in pairs}
        return self._is_allowed(fields) and (not self._asked or bool(self._asked(fields)))

    def _is_allowed(self, fields: dict[str, Any]) -> bool:
        if not (self._scope and self._allowed):
            return True
        if AUDIENCE not in fields["metadata"]:
            return bool(self._allowed(fields))
        audience = fields["metadata"][AUDIENCE]
        # An empty audience would be a part of everyone's.
        is_named = isinstance(audience, dict) and "gateway" in audience
        return is_named and audience.items() <= self._scope.audience.items()


@reads
def _scan(db: Db, collection_id: str, judge: _Judge, after: str) -> tuple[list[str], str | None]:
    """The ids that pass among the names after this one, and the name to go on from, if any is left."""
    rows = judge.rows().where(col(Document.collection_id) == collection_id, col(Document.name) > after)
    passed, until = [], time.monotonic() + _SLICE_SECONDS
    with db.connection().execute(rows.order_by(col(Document.name))) as found:
        for document_id, name, *row in found:
            if judge.passes(*row):
                passed.append(document_id)
            if time.monotonic() > until:
                return passed, name
    return passed, None


def _among(ids: list[str]) -> Where:
    """With one parameter, since both databases limit how many a statement has."""
    if is_postgres():
        return col(Document.id).in_(sa.select(sa.func.unnest(sa.literal(ids, ARRAY(sa.Text)))))
    listed = sa.func.json_each(pydantic_core.to_json(ids).decode()).table_valued("value")
    return col(Document.id).in_(sa.select(listed.c.value))
