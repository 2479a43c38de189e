"""The demo shop's backend: it signs in imaginary customers, each of whom has one order."""

import hmac
import secrets
import time
import zlib
from typing import Any

from aivax_app.chat.clients import limits
from aivax_app.chat.clients.chat_clients import SAMPLE_CLIENT
from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.tables import ChatClient
from aivax_app.core.errors import Conflict, NotAuthenticated, NotFound
from aivax_app.core.outbound import OWN_HOST
from aivax_app.gateway.gateways import Gateway
from aivax_app.store import values
from aivax_app.store.database import Db, lock_name, reads, writes
from aivax_app.store.secrets import derive

ADDRESS = f"http://{OWN_HOST}/demo/api"
METADATA_KEY = "demoCustomer"

_CANCELLED = "demo_cancelled_orders"
_MAX_CANCELLED = 500
_SIGNED_IN_SECONDS = 3600


def api_key() -> str:
    return derive("demo-api").hex()


def identity_secret() -> str:
    return derive("demo-identity").hex()


def with_cards(parameters: ClientParameters, metadata: dict[str, Any]) -> ClientParameters:
    """Only for a demo customer: a small model that has no tool keeps better to its sources."""
    is_customer = METADATA_KEY in metadata and parameters.identity_secret == identity_secret()
    return parameters.model_copy(update={"allow_cards": True}) if is_customer else parameters


def expect_key(authorization: str) -> None:
    if not hmac.compare_digest(authorization.encode(), f"Bearer {api_key()}".encode()):
        raise NotAuthenticated("This API is for the sample gateway's actions.")


@reads
def open_client(db: Db) -> ChatClient | None:
    """The sample client, until it is made private, gets its own secret or loses the demo's actions."""
    client = db.get(ChatClient, values.get.within(db, SAMPLE_CLIENT) or "")
    gateway = db.get(Gateway, client.gateway_id) if client else None
    if not (client and gateway and any(one.url.startswith(ADDRESS) for one in gateway.parameters.actions)):
        return None
    is_as_made = client.parameters.allow_anonymous and client.parameters.identity_secret == identity_secret()
    return client if is_as_made else None


@writes
def sign_in(db: Db, address: str) -> str:
    """An identity token for a new customer. Nobody can choose who that is."""
    import jwt

    if (client := open_client.within(db)) is None:
        raise NotFound("The demo shop's sign-in is closed.")
    limits.count_session(db, client, address)
    customer = f"demo-{secrets.token_hex(8)}"
    claims = {
        "sub": customer,
        "exp": int(time.time()) + _SIGNED_IN_SECONDS,
        "metadata": {METADATA_KEY: customer},
    }
    return jwt.encode(claims, identity_secret())


@reads
def order_of(db: Db, customer: str) -> dict[str, Any]:
    is_cancelled = customer in _cancelled(db)
    return {
        "number": str(1000 + zlib.crc32(customer.encode()) % 9000),
        "items": "1 Boston fern, 1 money plant",
        "total": "$48",
        "status": "Cancelled" if is_cancelled else "Being packed",
        "delivery": "None" if is_cancelled else "In 2 to 4 working days",
    }


@writes
def cancel(db: Db, customer: str, number: str) -> dict[str, Any]:
    lock_name(db, _CANCELLED)
    if order_of.within(db, customer)["number"] != number.removeprefix("#"):
        raise NotFound("This customer has no such order.")
    if customer in (cancelled := _cancelled(db)):
        raise Conflict("The order is already cancelled.")
    values.put.within(db, _CANCELLED, " ".join([*cancelled, customer][-_MAX_CANCELLED:]))
    return order_of.within(db, customer)


def _cancelled(db: Db) -> list[str]:
    return (values.get.within(db, _CANCELLED) or "").split()
