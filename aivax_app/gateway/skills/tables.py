"""How a skill is stored."""

from datetime import datetime
from typing import Any

from sqlmodel import SQLModel

from aivax_app.store.columns import created, json_object, primary_id, text


class Skill(SQLModel, table=True):
    id: str = primary_id()
    slug: str = text()
    # The slug in lower case, since the model may write it in any case.
    key: str = text(unique=True)
    description: str = text()
    instructions: str = text()
    options: dict[str, Any] = json_object()
    created_at: datetime = created()
    updated_at: datetime = created()
