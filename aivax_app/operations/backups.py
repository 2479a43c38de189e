"""A backup is a .tar.gz of the data folder, with a snapshot in place of the live database."""

import gzip
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.jobs import hold
from aivax_app.operations import sqlite_file
from aivax_app.store import files, migrations, occupancy
from aivax_app.store.columns import now
from aivax_app.store.database import SQLITE_FILE, database_url, is_postgres
from aivax_app.store.secrets import KEY_FILE

_MEMBER = re.compile(rf"{re.escape(SQLITE_FILE)}|{re.escape(KEY_FILE)}|files/\w\w/\w[\w.-]*")
# Most of the bytes are images and encrypted text, which a higher level would not shrink.
_COMPRESSION = 1


@dataclass(frozen=True)
class Backup:
    path: Path
    file_count: int
    has_key: bool


def make(target: Path, *, is_folder: bool = False) -> Backup:
    """Takes no lock that a server waits for. `target` is a new file, or a folder to make one in."""
    database = _database()
    if not database.exists():
        raise StartupError(f"There is no database at {database}. Check AIVAX_DATA_DIR.")
    if is_folder:
        with _explained(f"Cannot back up to {target}"):
            target.mkdir(mode=0o700, parents=True, exist_ok=True)
    if target.is_dir():
        target /= f"aivax-{_timestamp()}.tar.gz"
    if target.exists():
        raise StartupError(f"{target} exists already. Give another name.")
    with _explained(f"Cannot back up to {target}"), _workspace(target.parent) as work:
        stored = _snapshot(database, work / SQLITE_FILE)
        with sqlite_file.connected(work / SQLITE_FILE) as snapshot:
            if damage := sqlite_file.damage(snapshot):
                raise StartupError(f"The database is damaged, so no backup was made: {damage}")
            key = sqlite_file.key_in(settings().data_dir)
            has_key = key is not None and sqlite_file.was_made_with(snapshot, key)
        count = _pack(work / "archive", work / SQLITE_FILE, has_key, stored)
        (work / "archive").replace(target)
    return Backup(target, count, has_key)


def _snapshot(database: Path, copy: Path) -> list[Path]:
    """Copies the database, and returns the stored files as of the same moment."""
    with sqlite_file.connected(database) as source, closing(sqlite3.connect(copy)) as target:
        source.execute("BEGIN")
        sqlite_file.schema(source)  # The first read fixes what the transaction sees.
        stored = files.every()
        source.backup(target)
        target.execute("PRAGMA journal_mode = DELETE")
    return stored


def _pack(path: Path, snapshot: Path, with_key: bool, stored: list[Path]) -> int:
    folder, count = settings().data_dir, 0
    path.touch(0o600)
    with path.open("wb") as output:
        with tarfile.open(
            fileobj=output, mode="w:gz", compresslevel=_COMPRESSION, dereference=True
        ) as archive:
            archive.add(snapshot, SQLITE_FILE)
            if with_key:
                archive.add(folder / KEY_FILE, KEY_FILE)
            for file in stored:
                # The server may have erased it since.
                with suppress(FileNotFoundError):
                    if _MEMBER.fullmatch(name := file.relative_to(folder).as_posix()):
                        archive.add(file, name)
                        count += 1
        output.flush()
        os.fsync(output.fileno())
    return count


def restore(backup: Path, *, replace: bool) -> Path | None:
    """Changes nothing until the whole backup has been checked. Returns where the earlier data went."""
    database, folder = _database(), settings().data_dir
    with _explained(f"Cannot restore into {folder}"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with occupancy.alone(), _workspace(folder) as work:
            if database.exists() and not replace:
                raise StartupError(
                    f"{folder} has a database already. Add --replace to set it aside, "
                    "or point AIVAX_DATA_DIR at another folder."
                )
            _unpack(backup, work)
            _check(backup, work)
            _hold_outgoing_work(work / SQLITE_FILE)
            # A WAL that stayed behind would be replayed into the restored database.
            earlier = [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
            earlier += [folder / "files", folder / "speech"]
            if (work / KEY_FILE).exists():
                earlier.append(folder / KEY_FILE)
            aside = _set_aside([path for path in earlier if path.exists()])
            for name in ("files", KEY_FILE):
                if (work / name).exists():
                    shutil.move(work / name, folder / name)
            shutil.move(work / SQLITE_FILE, database)
            os.sync()
    return aside


def _unpack(backup: Path, work: Path) -> None:
    try:
        with gzip.open(backup) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                content = member.isfile() and _MEMBER.fullmatch(member.name) and archive.extractfile(member)
                if not content:
                    raise StartupError(f"{backup} is not a backup of aivax: it holds {member.name[:100]!r}.")
                path = work / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
            # The checksum is at the very end.
            while stream.read(1 << 20):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise StartupError(f"{backup} is damaged, or is not a backup of aivax: {error}") from None


def _check(backup: Path, work: Path) -> None:
    if not (work / SQLITE_FILE).exists():
        raise StartupError(f"{backup} is not a backup of aivax: it holds no database.")
    key = settings().secret_key or sqlite_file.key_in(work) or sqlite_file.key_in(settings().data_dir)
    with sqlite_file.connected(work / SQLITE_FILE) as connection:
        if damage := sqlite_file.damage(connection):
            raise StartupError(f"The database in {backup} is damaged: {damage}")
        migrations.expect_known(sqlite_file.schema(connection))
        if key is None or not sqlite_file.was_made_with(connection, key):
            advice = (
                "Unset AIVAX_SECRET_KEY" if sqlite_file.key_in(work) else "Set AIVAX_SECRET_KEY to that key"
            )
            raise StartupError(f"This backup opens only with the secret key that it was made with. {advice}.")


def _hold_outgoing_work(database: Path) -> None:
    """Runs before the database is moved into place, so that no server can start on it without the hold."""
    with sqlite_file.connected(database) as connection:
        statement = "INSERT OR REPLACE INTO installation_value (name, value) VALUES (?, ?)"
        connection.execute(statement, (hold.STORED_AS, now().isoformat()))


def _set_aside(paths: list[Path]) -> Path | None:
    if not paths:
        return None
    aside = Path(tempfile.mkdtemp(prefix=f"replaced-{_timestamp()}-", dir=settings().data_dir))
    for path in paths:
        shutil.move(path, aside / path.name)
    return aside


def _database() -> Path:
    if is_postgres():
        raise StartupError(
            "This command is for SQLite. With PostgreSQL, use pg_dump and pg_restore, "
            f"and copy {settings().data_dir / 'files'}."
        )
    return Path(database_url().database or "")


@contextmanager
def _workspace(parent: Path) -> Iterator[Path]:
    """A private temporary folder, on the disk where its contents will end up."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=parent) as folder:
        yield Path(folder)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise StartupError(f"{failure}: {error}") from None


def _timestamp() -> str:
    return f"{now():%Y%m%dT%H%M%SZ}"
