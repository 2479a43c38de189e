"""Tells whether a build step's inputs have changed since it last ran."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest(root: Path, patterns: Iterable[str]) -> str:
    """A hash of the names and contents of the files under `root` that match a pattern."""
    found = {path for pattern in patterns for path in root.glob(pattern)}
    total = hashlib.sha256()
    for path in sorted(found):
        if path.is_file() and "__pycache__" not in path.parts:
            total.update(path.relative_to(root).as_posix().encode())
            total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def is_current(stamp: Path, value: str) -> bool:
    return stamp.is_file() and stamp.read_text() == value
