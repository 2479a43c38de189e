"""What an integration's health panel shows."""

from sqlalchemy import update

from aivax_app.channels.adapter import ChannelFailed
from aivax_app.channels.tables import Integration
from aivax_app.store.columns import now
from aivax_app.store.database import Db, writes


@writes
def record_failure(db: Db, integration_id: str, failure: ChannelFailed) -> None:
    noted = {"last_error": failure.cause, "last_error_advice": failure.advice, "last_error_at": now()}
    db.exec(update(Integration).filter_by(id=integration_id).values(noted))
