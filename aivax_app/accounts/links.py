"""One-time links that let someone choose a password: an invitation, or a member's reset."""

from datetime import datetime

from sqlmodel import SQLModel

from aivax_app.store.columns import owned_by, primary_id, text


class Link(SQLModel, table=True):
    __tablename__ = "staff_link"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    fingerprint: str = text(unique=True)
    email: str = text(unique=True)
    # An invitation has a role, and a reset has an account.
    role: str | None = text(None)
    account_id: str | None = owned_by("staff_account", None)
    # A link goes with the admin who made it, who could otherwise come back through it.
    made_by: str | None = owned_by("staff_account", None)
    expires_at: datetime
