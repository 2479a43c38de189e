"""The disk cache of downloaded and converted models, shared by all of a user's installations."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout
from huggingface_hub import constants

from aivax_app.providers.local.status import format_size
from aivax_app.providers.local.worker.parent import ModelError, Parent


def prepared(source: str, parent: Parent, build: Callable[[Path, Path], None]) -> Path:
    """The folder that `build(downloads, output)` filled for `source`, now or on an earlier start.

    The folder appears whole or not at all. `downloads` outlives an interruption, so finished files are
    not fetched twice, and is deleted on success.
    """
    home = Path(constants.HF_ASSETS_CACHE) / "aivax" / quote(source.replace("/", "--"), safe="")
    model, output, downloads = home / "model", home / "unfinished", home / "downloads"
    if any(model.glob("*")):
        return model
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write to {home} ({error.strerror}). Set HF_HOME to a writable folder with free space."
        ) from error
    lock = FileLock(home / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        parent.progress("downloading")  # Another installation is downloading it.
        lock.acquire()
    try:
        if not any(model.glob("*")):
            for leftover in (model, output):
                shutil.rmtree(leftover, ignore_errors=True)
            output.mkdir()
            build(downloads, output)
            _flush(output)
            output.rename(model)
        shutil.rmtree(downloads, ignore_errors=True)
    finally:
        shutil.rmtree(output, ignore_errors=True)
        lock.release()
    return model


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise ModelError(
            f"The disk is too full: the model needs {format_size(size)} in {folder.parent}, and "
            f"{format_size(free)} is free. Free some space, or set HF_HOME to a folder on a larger disk."
        )


def _flush(folder: Path) -> None:
    """Syncs before the rename, or a power cut could leave incomplete files in a folder marked finished."""
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
