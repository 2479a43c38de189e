"""Files that are too large for the database, in a folder that every replica shares.

Every function but `path` and `scratch` blocks.
"""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from shutil import rmtree

from aivax_app.core.settings import settings


def path(name: str) -> Path:
    """`name` must be one of our ids, never a user's text. Its last two characters choose the subfolder."""
    return settings().data_dir / "files" / name.partition(".")[0][-2:] / name


def every() -> list[Path]:
    """Every stored file, leaving out the scratch folders."""
    return sorted((settings().data_dir / "files").glob("??/*"))


def ending_in(suffix: str, before: float) -> list[Path]:
    """The stored files with this suffix that were last written before that time."""
    found = []
    for file in (settings().data_dir / "files").glob(f"??/*{suffix}"):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < before:
                found.append(file)
    return found


def keep(source: Path, name: str) -> None:
    """Moves a file from a scratch folder into the store, atomically."""
    path(name).parent.mkdir(parents=True, exist_ok=True)
    source.replace(path(name))


def remove(name: str) -> None:
    """Removes a file and the copies derived from it, whose names begin with its name."""
    for file in path(name).parent.glob(f"{name}*"):
        file.unlink(missing_ok=True)


@asynccontextmanager
async def scratch() -> AsyncIterator[Path]:
    """A temporary folder, deleted with its contents on exit."""
    folder = await asyncio.to_thread(_new_scratch)
    try:
        yield folder
    finally:
        await asyncio.to_thread(rmtree, folder, ignore_errors=True)


def _scratch_root() -> Path:
    return settings().data_dir / "files" / "scratch"


def _new_scratch() -> Path:
    _scratch_root().mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=_scratch_root()))


def remove_abandoned_scratch(seconds: float) -> None:
    """Removes the scratch folders that a crash left behind, once they are this old."""
    for folder in _scratch_root().glob("*"):
        try:
            if folder.stat().st_mtime < time.time() - seconds:
                rmtree(folder)
        except FileNotFoundError:
            continue
