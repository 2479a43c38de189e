"""Opens the store for a server or a command."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aivax_app.errors import StartupError
from aivax_app.settings import settings
from aivax_app.store import database, migrations, secrets


@asynccontextmanager
async def opened() -> AsyncIterator[None]:
    folder = settings().data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        await asyncio.to_thread(migrations.upgrade)
        await secrets.check_key_matches_database()
    except OSError as error:
        raise StartupError(
            f"Cannot use the data folder {folder}: {error.strerror}. Set AIVAX_DATA_DIR."
        ) from None
    try:
        yield
    finally:
        await asyncio.to_thread(database.close)
