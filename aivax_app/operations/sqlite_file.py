"""Looks into a SQLite database without the store, which would migrate it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from aivax_app.store import secrets


def connected(path: Path) -> closing[sqlite3.Connection]:
    """Never creates the file."""
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", 30, isolation_level=None, uri=True))


def schema(connection: sqlite3.Connection) -> str:
    return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def was_made_with(connection: sqlite3.Connection, key: str) -> bool:
    query = "SELECT 1 FROM installation_value WHERE name = ? AND value = ?"
    return bool(connection.execute(query, (secrets.PROOF, secrets.proof_of(key.encode()))).fetchone())


def damage(connection: sqlite3.Connection) -> str | None:
    """Reads every page."""
    verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


def key_in(folder: Path) -> str | None:
    path = folder / secrets.KEY_FILE
    return (path.read_text(errors="replace").strip() or None) if path.exists() else None
