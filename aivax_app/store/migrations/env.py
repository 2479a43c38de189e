"""Run by Alembic, inside the transaction that `upgrade` holds."""

from typing import Any, Literal

import sqlalchemy as sa
from alembic import context
from sqlmodel import SQLModel

from aivax_app.store.columns import BigId
from aivax_app.store.migrations.text_index import is_drafted


def _plain_type(kind: str, item: Any, _: object) -> str | Literal[False]:
    """Renders our column types as plain ones: they may change, and a migration must not."""
    if kind == "type" and item is BigId:
        return "sa.BigInteger().with_variant(sa.Integer(), 'sqlite')"
    if kind == "type" and isinstance(item, sa.TypeDecorator):
        return f"sa.{item.impl!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    include_name=is_drafted,
    render_as_batch=True,
    render_item=_plain_type,
    transactional_ddl=True,
)
context.run_migrations()
