"""The installation's secret key, and what is derived from it or sealed with it."""

import base64
import hashlib
import hmac
import secrets
from functools import cache

from cryptography.fernet import Fernet
from filelock import FileLock

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.store import values
from aivax_app.store.database import is_postgres

KEY_FILE = "secret.key"
PROOF = "secret_key_check"


def derive(purpose: str, subject: str = "") -> bytes:
    return hmac.digest(_secret_key(), f"{purpose}\n{subject}".encode(), "sha256")


def seal(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode()


def fingerprint(token: str) -> str:
    """The hash by which a random token is stored and looked up. Too fast for passwords."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def random_token(prefix: str = "") -> str:
    return prefix + token_text(secrets.token_bytes(30))


def token_text(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").lower()


def proof_of(key: bytes) -> str:
    """A check value for the key. The database stores it under the name `PROOF`."""
    return hmac.digest(key, b"key check\n", "sha256").hex()


async def check_key_matches_database() -> None:
    proof = proof_of(_secret_key())
    if await values.put_once(PROOF, proof) != proof:
        raise StartupError(
            "The secret key is not the one that this database was made with. "
            f"Set AIVAX_SECRET_KEY to that key, or restore {settings().data_dir / KEY_FILE}."
        )


@cache
def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(derive("sealing")))


@cache
def _secret_key() -> bytes:
    if given := settings().secret_key:
        return given.encode()
    if is_postgres():
        raise StartupError(
            "With PostgreSQL, set AIVAX_SECRET_KEY to a long random text, the same everywhere."
        )
    path = settings().data_dir / KEY_FILE
    with FileLock(path.with_name("setup.lock")):
        if not path.exists() or not path.stat().st_size:
            path.touch(0o600)
            path.write_text(random_token())
        return path.read_text().strip().encode()
