"""A token that the customer's backend signed, which opens the session of the person it names."""

from datetime import timedelta

from pydantic import ConfigDict, Field

from aivax_app.chat.sessions import sessions
from aivax_app.chat.tables import ChatSession
from aivax_app.core.errors import Forbidden, InvalidInput
from aivax_app.core.foreign_json import storable
from aivax_app.core.wire import Metadata, Wire, parse
from aivax_app.people import people
from aivax_app.store.columns import now
from aivax_app.store.database import Db, writes

MAX_TOKEN_LENGTH = 64_000
# As seconds this is the year 5138, and as milliseconds 1973.
_LATEST_EXPIRY = 10**11


class IdentityRefused(Forbidden):
    """`message` is for the site's developer."""

    code = "identity_invalid"


class _Claims(Wire):
    model_config = ConfigDict(extra="ignore")

    sub: sessions.Tag
    exp: float
    extra_context: str | None = None
    metadata: Metadata = Field(default_factory=dict)


@writes
def sign_in(db: Db, client_id: str, token: str) -> ChatSession:
    client = sessions.kept_client(db, client_id)
    tag, claims = _verified(token, client.parameters.identity_secret)
    person = people.identify.within(db, sessions.namespace(client), tag)
    session = sessions.active_or_new(db, client, person, extension=sessions.EMBEDDED_SECONDS)
    session.expires_at = max(session.expires_at, now() + timedelta(seconds=session.extension))
    if "extra_context" in claims.model_fields_set:
        session.extra_context = claims.extra_context
    if "metadata" in claims.model_fields_set:
        session.caller_metadata = {storable(name): storable(text) for name, text in claims.metadata.items()}
    return session


def _verified(token: str, secret: str | None) -> tuple[str, _Claims]:
    import jwt

    if not secret:
        raise IdentityRefused("This chat client has no identitySecret.")
    if len(token) > MAX_TOKEN_LENGTH or not token.isascii():
        raise IdentityRefused(f"An identity is a JWT of at most {MAX_TOKEN_LENGTH:,} characters.")
    try:
        # `sub` may be a number, and `iat` comes from a clock that may be ahead of ours.
        payload = jwt.decode(
            token.strip(),
            secret,
            algorithms=["HS256"],
            options={"require": ["exp", "sub"], "verify_sub": False, "verify_iat": False},
        )
        claims = parse(_Claims, payload)
    except jwt.ExpiredSignatureError:
        raise IdentityRefused("The identity token has expired.", code="identity_expired") from None
    except (jwt.PyJWTError, InvalidInput) as error:
        raise IdentityRefused(f"The identity token was refused: {error}") from None
    if not claims.sub:
        raise IdentityRefused("The identity token's sub is blank.")
    if claims.exp > _LATEST_EXPIRY:
        raise IdentityRefused("The identity token's exp must be in seconds, not milliseconds.")
    return claims.sub, claims
