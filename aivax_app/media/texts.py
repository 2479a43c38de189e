"""Caches the text extracted from files, so that each engine processes the same content only once."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from weakref import WeakValueDictionary

from aivax_app.core.errors import AivaxError
from aivax_app.media.audio import BadAudio
from aivax_app.media.tables import MediaText
from aivax_app.people import people
from aivax_app.store.columns import now
from aivax_app.store.database import Db, insert, reads, writes

MAX_LENGTH = 200_000
TOO_SLOW = "It took too long to read."

_RETRY_AFTER = timedelta(minutes=5)

_making: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


async def once(
    digest: str,
    engine: str,
    make: Callable[[], Awaitable[str]],
    *,
    deadline: float,
    insist: bool,
    keep: bool,
    person_id: str | None,
) -> MediaText:
    """Failures are cached too, so that they do not delay every later turn. `insist` retries one."""
    lock = _making.setdefault((digest, engine), asyncio.Lock())
    known = await _find(digest, engine)
    if known and _stands(known, insist=insist):
        return known
    made, began = MediaText(digest=digest, engine=engine), False
    try:
        async with asyncio.timeout_at(deadline), lock:
            latest = await _find(digest, engine)
            if latest and (known is None or latest.created_at != known.created_at):
                return latest
            began = True
            await _fill(made, make)
            if keep:
                await _save(made, person_id)
    except TimeoutError:
        made.failure = made.text = TOO_SLOW
        if began and keep:
            await _save(made, person_id)
    return made


def _stands(known: MediaText, *, insist: bool) -> bool:
    return known.failure is None or not (insist or (known.retry_at and known.retry_at < now()))


async def _fill(made: MediaText, make: Callable[[], Awaitable[str]]) -> None:
    try:
        text = (await make()).strip()
    except AivaxError as error:
        made.failure = getattr(error, "cause", error.message)
        if error.status < 500 or error.code == BadAudio.code:
            made.text = error.message
        else:
            made.retry_at = now() + _RETRY_AFTER
    else:
        made.text = text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}\n[The rest did not fit.]"


@reads
def _find(db: Db, digest: str, engine: str) -> MediaText | None:
    return db.get(MediaText, (digest, engine))


@writes
def _save(db: Db, made: MediaText, person_id: str | None) -> None:
    if people.is_erased.within(db, person_id):
        return
    values = made.model_dump()
    db.exec(
        insert(MediaText)
        .values(values)
        .on_conflict_do_update(index_elements=["digest", "engine"], set_=values)
    )
