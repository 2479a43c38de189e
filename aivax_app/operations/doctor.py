"""Checks an installation, whether or not it is running. It changes no setting and runs no migration."""

import difflib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from dotenv import dotenv_values
from sqlalchemy import func, text
from sqlalchemy.exc import DBAPIError
from sqlmodel import select

from aivax_app.accounts import staff
from aivax_app.core.errors import StartupError
from aivax_app.core.settings import Settings, settings
from aivax_app.frontend import CHAT_SHELL, IS_CHECKOUT, PAGES_DIR
from aivax_app.media.tables import Attachment
from aivax_app.operations import doctor_network, sqlite_file
from aivax_app.operations.findings import Finding
from aivax_app.providers.local.status import format_size
from aivax_app.store import files, migrations, secrets, values
from aivax_app.store.columns import now
from aivax_app.store.database import Db, database_url, is_postgres, reads

# An extension that is only available counts for a superuser, whose first start installs it.
_HAS_PGVECTOR = text(
    "SELECT string_to_array(coalesce(installed_version, default_version), '.')::int[] >= '{0,7}' "
    "AND (installed_version IS NOT NULL OR current_setting('is_superuser')::bool) "
    "FROM pg_available_extensions WHERE name = 'vector'"
)
_LOW_DISK_BYTES = 1_000_000_000
# A lease lasts 15 s, by the clock of whichever replica looks at it.
_MAX_CLOCK_SECONDS = 2
_NEWEST_FILES = 10_000


async def examine(*, ask_models: bool, in_depth: bool = False) -> AsyncIterator[Finding]:
    for finding in (*_settings(), *_pages(), _data_folder()):
        yield finding
    can_unseal = False
    async for finding in _store():
        can_unseal |= finding[:2] == ("ok", "Secret key")
        yield finding
    async for finding in doctor_network.examine(
        can_read=can_unseal, ask_models=ask_models, in_depth=in_depth
    ):
        yield finding


def _settings() -> Iterator[Finding]:
    known = [f"AIVAX_{name.upper()}" for name in Settings.model_fields if not name.startswith("openai_")]
    given = {name.upper() for name in (*os.environ, *dotenv_values(".env", encoding="utf-8-sig"))}
    for name in sorted(name for name in given - set(known) if name.startswith("AIVAX_")):
        guess = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1, 0.8))
        yield Finding("warning", "Settings", f"{name} is not a setting, and is ignored.{guess}")
    if (settings().public_url or "").startswith("https:") and not settings().trusted_proxies:
        problem = (
            "AIVAX_TRUSTED_PROXIES is not set, so all visitors share the proxy's address and its limits."
        )
        yield Finding("warning", "Settings", problem)


def _pages() -> Iterator[Finding]:
    if not IS_CHECKOUT and not (PAGES_DIR / "client" / CHAT_SHELL).exists():
        yield Finding("FAILED", "Pages", "This copy has no built pages. Install it again.")


def _data_folder() -> Finding:
    subject, folder = "Data folder", settings().data_dir
    try:
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        with tempfile.TemporaryFile(dir=existing, buffering=0) as trial:
            trial.write(b"trial")
        free = shutil.disk_usage(existing).free
    except OSError as error:
        return Finding("FAILED", subject, f"Cannot write in {folder}: {error.strerror}.")
    if free < _LOW_DISK_BYTES:
        return Finding("warning", subject, f"{folder} has only {format_size(free)} free.")
    if existing == folder and folder.stat().st_mode & 0o007:
        return Finding("warning", subject, f"Other users can open {folder}. Run: chmod o= {folder}")
    return Finding("ok", subject, f"{folder}, with {format_size(free)} free.")


async def _store() -> AsyncIterator[Finding]:
    try:
        if is_postgres() and not settings().secret_key:
            yield Finding("FAILED", "Secret key", "With PostgreSQL, set AIVAX_SECRET_KEY.")
            return
        schema, description = await _postgres() if is_postgres() else _sqlite()
        migrations.expect_known(schema)
        if schema is None:
            yield Finding("warning", "Database", f"{description} is empty. The first start sets it up.")
            return
        if schema != migrations.newest():
            advice = "The next start migrates it: back it up first."
            yield Finding("warning", "Database", f"{description} is from an earlier release. {advice}")
            return
        yield Finding("ok", "Database", f"{description}, schema {schema}.")
        if is_postgres() and (seconds := await _clock_difference()) > _MAX_CLOCK_SECONDS:
            problem = f"It differs from PostgreSQL's by {seconds:.0f} s. Replicas need to agree: run NTP."
            yield Finding("warning", "Clock", problem)
        yield await _secret_key()
        yield await _attachments()
        if not any(member.role == staff.Role.ADMIN for member in await staff.members()):
            yield Finding("warning", "Staff", "There is no admin. Open the link that the server prints.")
    except StartupError as error:
        yield Finding("FAILED", "Database", str(error))
    except (DBAPIError, sqlite3.Error) as error:
        yield Finding("FAILED", "Database", f"Cannot use {database_url()!r}: {getattr(error, 'orig', error)}")


def _sqlite() -> tuple[str | None, str]:
    path = Path(database_url().database or "")
    if not os.access(path, os.F_OK) or not path.stat().st_size:
        return None, f"SQLite at {path}"
    with sqlite_file.connected(path) as connection:
        if damage := sqlite_file.damage(connection):
            raise StartupError(f"{path} is damaged. Restore a backup. {damage}")
        return sqlite_file.schema(connection), f"SQLite at {path}"


@reads
def _postgres(db: Db) -> tuple[str | None, str]:
    if (encoding := db.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise StartupError(f"The database's encoding is {encoding}. Create one with UTF8.")
    if not db.scalar(_HAS_PGVECTOR):
        raise StartupError(
            "PostgreSQL needs the pgvector extension, 0.7 or newer. "
            "Install it, and run CREATE EXTENSION vector in this database as a superuser."
        )
    version, url = db.scalar(text("SHOW server_version")).split()[0], database_url()
    return migrations.current(db.connection()), f"PostgreSQL {version} at {url.host or ''}/{url.database}"


@reads
def _clock_difference(db: Db) -> float:
    return abs((db.exec(select(func.clock_timestamp())).one() - now()).total_seconds())


async def _secret_key() -> Finding:
    subject, path = "Secret key", settings().data_dir / secrets.KEY_FILE
    try:
        key = settings().secret_key or sqlite_file.key_in(path.parent)
    except OSError as error:
        return Finding("FAILED", subject, f"Cannot read {path}: {error.strerror}.")
    if key is None or await values.get(secrets.PROOF) != secrets.proof_of(key.encode()):
        advice = f"Set AIVAX_SECRET_KEY to that key, or restore {path}."
        return Finding("FAILED", subject, f"It is not the one that the database was made with. {advice}")
    return Finding("ok", subject, "It matches the database.")


@reads
def _attachments(db: Db) -> Finding:
    ids = db.exec(select(Attachment.id).order_by(text("id DESC")).limit(_NEWEST_FILES)).all()
    if missing := sum(not os.access(files.path(one), os.R_OK) for one in ids):
        where = f"{settings().data_dir / 'files'}, which all replicas must share"
        return Finding(
            "FAILED", "Files", f"{missing:,} of the newest {len(ids):,} are not readable in {where}."
        )
    return Finding("ok", "Files", f"None of the newest {len(ids):,} is missing." if ids else "None yet.")
