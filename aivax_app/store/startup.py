"""Opens the store for a server or a command."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from sqlalchemy.exc import OperationalError

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.store import database, migrations, occupancy, secrets


@asynccontextmanager
async def opened() -> AsyncIterator[None]:
    folder = settings().data_dir
    with ExitStack() as held:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not database.is_postgres():
                held.enter_context(occupancy.shared())
            await asyncio.to_thread(migrations.upgrade)
            await secrets.check_key_matches_database()
        except OSError as error:
            raise StartupError(
                f"Cannot use the data folder {folder}: {error.strerror}. Set AIVAX_DATA_DIR."
            ) from None
        except OperationalError as error:
            raise database.unusable(error) from None
        try:
            yield
        except OperationalError as error:
            raise database.unusable(error) from None
        finally:
            await asyncio.to_thread(database.close)
