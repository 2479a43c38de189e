"""The limits of chat clients and API keys. They are counted in the database, so every replica agrees."""

import math
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from sqlalchemy import Executable, bindparam
from sqlmodel import col, select

from aivax_app.accounts.keys import ApiKey
from aivax_app.chat.tables import ChatClient, ChatSession, DailyUsage
from aivax_app.core.errors import RateLimited, SessionFull, TooLarge
from aivax_app.monitoring import alerts
from aivax_app.store import rate_limits
from aivax_app.store.columns import now
from aivax_app.store.database import Db, before_commit, insert, lock_name, reads, writes
from aivax_app.store.prepared import Prepared, Records
from aivax_app.store.secrets import derive

USUAL_MESSAGE_LENGTH = 20_000
"""The limit in the chat and the messengers when a client has no `maxMessageLength`."""

_HOUR = timedelta(hours=1)
_HANDOFFS_PER_HOUR = 10
_LEADS_PER_HOUR = 10
_RATINGS_PER_HOUR = 30
_HELD_MESSAGES_PER_HOUR = 600
_KEPT_CLIENT = Records(
    select(ChatClient)
    .where(ChatClient.id == bindparam("id"))
    .with_for_update(read=True, key_share=True, skip_locked=True)
)


def count_message(db: Db, client: ChatClient, session: ChatSession) -> None:
    """Counted per person, so that neither a reset nor a new session clears it."""
    limit = client.limits.messages_per_hour
    refusal = f"The limit of {limit} messages an hour (messagesPerHour) is reached."
    _count(db, f"messages:{client.id}:{session.person_id}", limit, refusal, "hourly_limit")


def count_held_message(db: Db, client: ChatClient, session: ChatSession) -> None:
    """A separate limit: the client's own protect the model's budget, and no model answers here."""
    refusal = f"The limit of {_HELD_MESSAGES_PER_HOUR} messages an hour to a person is reached."
    _count(db, f"held:{client.id}:{session.person_id}", _HELD_MESSAGES_PER_HOUR, refusal, "hourly_limit")


def count_handoff(db: Db, client: ChatClient, session: ChatSession) -> None:
    refusal = f"The limit of {_HANDOFFS_PER_HOUR} requests an hour for a person is reached."
    _count(db, f"handoffs:{client.id}:{session.person_id}", _HANDOFFS_PER_HOUR, refusal, "rate_limited")


def count_rating(db: Db, client_id: str, person_id: str) -> None:
    refusal = f"The limit of {_RATINGS_PER_HOUR} ratings an hour from one person is reached."
    _count(db, f"ratings:{client_id}:{person_id}", _RATINGS_PER_HOUR, refusal, "rate_limited")


def count_lead(db: Db, client: ChatClient, session: ChatSession) -> None:
    refusal = f"The limit of {_LEADS_PER_HOUR} leads an hour from one person is reached."
    _count(db, f"leads:{client.id}:{session.person_id}", _LEADS_PER_HOUR, refusal, "rate_limited")


def count_session(db: Db, client: ChatClient, address: str) -> None:
    limit = client.limits.sessions_per_hour_per_address
    refusal = f"The limit of {limit} new conversations an hour (sessionsPerHourPerAddress) is reached."
    _count_by_address(db, f"sessions:{client.id}", address, limit, refusal)


async def admit_key(key: ApiKey, address: str) -> None:
    """Checks a key's limits before a model is called. A key without limits needs no query."""
    if key.tokens_per_day is not None and key.tokens_today >= key.tokens_per_day:
        raise _until_tomorrow("This API key has used up its tokens for today (tokensPerDay).")
    if key.requests_per_hour_per_address is not None:
        await _count_request(key.id, address, key.requests_per_hour_per_address)


@writes
def _count_request(db: Db, key_id: str, address: str, limit: int) -> None:
    refusal = f"The limit of {limit} requests an hour (requestsPerHourPerAddress) is reached."
    _count_by_address(db, f"key:{key_id}", address, limit, refusal)


def _count_by_address(db: Db, scope: str, address: str, limit: int, refusal: str) -> None:
    key = f"{scope}:{derive('address', subscriber(address)).hex()[:32]}"
    lock_name(db, key)
    _count(db, key, limit, refusal, "address_limit")


def subscriber(address: str) -> str:
    """Groups IPv6 addresses by /64, since one subscriber can use any address in it."""
    with suppress(ValueError):
        ip = ip_address(address)
        if isinstance(ip, IPv6Address):
            return str(ip.ipv4_mapped or ip_network((int(ip), 64), strict=False))
    return address


def _count(db: Db, key: str, limit: int, refusal: str, code: str) -> None:
    if seconds := rate_limits.count(db, key, limit, _HOUR):
        raise RateLimited(refusal, retry_after=seconds, code=code)


def check_room(client: ChatClient, session: ChatSession, adding: int) -> None:
    limit = client.limits.max_messages
    if adding and session.message_count + adding > limit:
        raise SessionFull(f"This session has reached its limit of {limit} messages (maxMessages).")


def check_length(text: str, limit: int | None) -> None:
    if limit is not None and len(text) > limit:
        refusal = f"The message is longer than the limit of {limit:,} characters (maxMessageLength)."
        raise TooLarge(refusal, details={"limit": limit})


def check_daily_tokens(db: Db, client: ChatClient) -> None:
    limit = client.limits.tokens_per_day
    if limit is not None and tokens_today.within(db, client.id) >= limit:
        raise _until_tomorrow("This chat has used up its tokens for today (tokensPerDay).")


def _until_tomorrow(refusal: str) -> RateLimited:
    midnight = datetime.combine(now().date() + timedelta(days=1), time(), UTC)
    seconds = max(1, math.ceil((midnight - now()).total_seconds()))
    return RateLimited(refusal, retry_after=seconds, code="daily_limit")


@reads
def tokens_today(db: Db, client_id: str) -> int:
    usage = db.get(DailyUsage, (client_id, now().date()))
    return usage.tokens if usage else 0


def count_tokens(db: Db, client_id: str, tokens: int) -> None:
    """Counted as the transaction ends, since all the client's answers wait in turn for this one row."""
    if tokens:
        before_commit(db, lambda: _add_tokens(db, client_id, tokens))


def _add_tokens(db: Db, client_id: str, tokens: int) -> None:
    """Skips a client that is being deleted: the deletion may be waiting for the caller's session."""
    if client := _KEPT_CLIENT.first(db, id=client_id):
        ((used,),) = _counting.all(db, {"client_id": client_id, "day": now().date(), "tokens": tokens})
        alerts.tokens_used(db, client_id, client.name, used, client.limits.tokens_per_day)


@Prepared
def _counting() -> Executable:
    statement = insert(DailyUsage)
    total = {"tokens": col(DailyUsage.tokens) + statement.excluded.tokens}
    counting = statement.on_conflict_do_update(index_elements=["client_id", "day"], set_=total)
    return counting.returning(col(DailyUsage.tokens))
