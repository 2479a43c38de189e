"""How a skill is stored."""

from datetime import datetime
from typing import Any

from aivax_app.store.columns import Entity, created, json_object, text


class Skill(Entity, table=True):
    slug: str = text()
    # The slug in lower case, since the model may write it in any case.
    key: str = text(unique=True)
    description: str = text()
    instructions: str = text()
    options: dict[str, Any] = json_object()
    updated_at: datetime = created()
