"""Every saved state of a gateway's or a chat client's settings."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from aivax_app.store.columns import created, text


class Revision(SQLModel, table=True):
    __tablename__ = "settings_revision"  # pyright: ignore[reportAssignmentType]

    subject_id: str = text(primary_key=True)
    number: int = Field(primary_key=True)
    author: str = text()
    # The number of the revision that this one brought back.
    restores: int | None = None
    sealed_settings: str = text()
    created_at: datetime = created()
