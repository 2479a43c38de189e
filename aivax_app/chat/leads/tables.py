from typing import Any

from aivax_app.store.columns import Entity, json_object, owned_by, text


class Lead(Entity, table=True):
    """One submission, at the moment of consent. A correction is a new row, so earlier consent is kept."""

    person_id: str = owned_by("person", index=True)
    # Not a foreign key: a lead outlives its chat client.
    client_id: str = text()
    client_name: str = text()
    channel: str = text()
    source: str = text()
    name: str = text("")
    email: str = text("")
    phone: str = text("")
    # The answers to the operator's own fields, by label.
    fields: dict[str, Any] = json_object()
    consent_text: str = text()
