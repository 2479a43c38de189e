from datetime import datetime
from pathlib import Path

from sqlalchemy import UniqueConstraint
from sqlmodel import SQLModel

from aivax_app.core.messages import Part
from aivax_app.store import files
from aivax_app.store.columns import Entity, counter, created, owned_by, text


class Attachment(Entity, table=True):
    """A stored file. Its ids are not foreign keys, since a log keeps its files after the session is gone."""

    __table_args__ = (UniqueConstraint("session_id", "digest", "filename"),)

    session_id: str = text()
    person_id: str = text(index=True)
    filename: str = text()
    # `image`, `audio`, `video`, `document` or `other`.
    kind: str = text()
    # These two describe the stored file, which for an image is the converted copy.
    media_type: str = text()
    size: int = counter()
    # The hash of the original upload.
    digest: str = text(index=True)
    # Whether it was ever put in a message.
    sent: bool = False

    @property
    def path(self) -> Path:
        return files.path(self.id)

    @property
    def preview_name(self) -> str:
        return f"{self.id}.preview"

    def to_part(self) -> Part:
        described = self.model_dump(include={"filename", "media_type", "kind", "size"})
        return Part(type="file", file={"file_id": self.id} | described)


class AttachmentUse(SQLModel, table=True):
    """Says which files are still needed when a conversation is deleted."""

    __tablename__ = "attachment_use"  # pyright: ignore[reportAssignmentType]

    conversation_id: str = owned_by("conversation", primary_key=True)
    attachment_id: str = text(primary_key=True, index=True)


class MediaText(SQLModel, table=True):
    """The cached text of a file for one engine, or the failure to extract it."""

    __tablename__ = "media_text"  # pyright: ignore[reportAssignmentType]

    digest: str = text(primary_key=True)
    engine: str = text(primary_key=True)
    # For staff. `text` then holds the reason that a visitor may hear, if there is one.
    failure: str | None = text(None)
    # Set on a failure that may pass, such as a provider that is down.
    retry_at: datetime | None = None
    created_at: datetime = created()
    text: str = text("")
