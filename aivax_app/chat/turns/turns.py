"""What a door can do with a session's conversation."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import col

from aivax_app.chat.clients import limits
from aivax_app.chat.handoffs import handoffs
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.page_tools.page_offer import Offer
from aivax_app.chat.sessions import history, sessions
from aivax_app.chat.tables import ChatClient, ChatSession, SessionMessage, Turn, session_topic
from aivax_app.chat.turns import leases, runner
from aivax_app.chat.turns.admission import Answered, Prompt, admit
from aivax_app.core import background, load
from aivax_app.core.errors import Conflict, NotAuthenticated, SessionBusy
from aivax_app.core.messages import Message, ToolCall, Usage
from aivax_app.gateway.events import Event
from aivax_app.store import live
from aivax_app.store.database import Db, after_commit, writes
from aivax_app.store.secrets import random_token
from aivax_app.transcripts import recorder

__all__ = ["Prompt", "Result", "Started", "drop_last_answer", "insert", "reset", "start", "stop"]

WAIT_SECONDS = 60


@dataclass(frozen=True)
class Result:
    messages: list[Message]
    """Those that the turn generated."""
    usage: Usage
    held_by: str | None = None
    """The support member who has the conversation, which is why nothing was generated."""

    @property
    def text(self) -> str:
        """The last answer or, if that is blank, whatever was said on the way to it."""
        said = [message.text for message in self.messages if message.role == "assistant"]
        return said[-1] if said and said[-1].strip() else "\n\n".join(filter(str.strip, said))

    @property
    def reasoning(self) -> str | None:
        return "\n\n".join(message.reasoning for message in self.messages if message.reasoning) or None

    @property
    def client_calls(self) -> list[ToolCall]:
        unanswered: dict[str | None, ToolCall] = {}
        for message in self.messages:
            unanswered.pop(message.tool_call_id, None)
            unanswered |= {call.id: call for call in message.tool_calls or ()}
        return list(unanswered.values())


@dataclass(frozen=True)
class Started:
    """The prompt is stored. The answer comes whether or not anyone waits for it."""

    _outcome: "asyncio.Task[runner.Runner] | Answered"

    async def result(self) -> Result:
        if isinstance(self._outcome, Answered):
            return Result(self._outcome.messages, self._outcome.usage, self._outcome.held_by)
        run = await asyncio.shield(self._outcome)
        if run.error:
            raise run.error
        return Result(run.answer.messages(), run.answer.usage)


async def start(
    session_id: str,
    prompt: Prompt,
    *,
    wait: float = WAIT_SECONDS,
    listener: Callable[[Event], None] | None = None,
    may_refuse: bool = True,
) -> Started:
    """Waits up to `wait` seconds for a running turn to end, then raises `SessionBusy`.

    A full process raises `Overloaded` at once, unless `may_refuse` is off because nobody would ask again.
    """
    deadline = time.monotonic() + wait
    with live.subscribe(session_topic(session_id)) as changes:
        while True:
            try:
                # Shielded: a caller who leaves must not strand a turn that was admitted but never run.
                return await asyncio.shield(_admit_and_run(session_id, prompt, listener, may_refuse))
            except SessionBusy:
                if time.monotonic() >= deadline:
                    raise
            # A lapsing lease sends no event.
            look_again = min(deadline, time.monotonic() + 1)
            while (left := look_again - time.monotonic()) > 0:
                if any(event["type"] == "changed" for event in await changes.take(left)):
                    break


async def _admit_and_run(
    session_id: str, prompt: Prompt, listener: Callable[[Event], None] | None, may_refuse: bool
) -> Started:
    place = load.Place(always=not may_refuse)
    with place.released_on_failure():
        admitted = await admit(session_id, prompt, place)
    if isinstance(admitted, Answered):
        place.release()
        return Started(admitted)
    running = background.spawn(_run(runner.Runner(admitted, listener)))
    running.add_done_callback(place.release)
    return Started(running)


async def _run(run: runner.Runner) -> runner.Runner:
    await run.run()
    return run


async def go_on(session_id: str, settled: page_calls.Settled, offer: Offer) -> None:
    """Resumes a turn with the results of its page calls, unless something else has ended or resumed it."""
    with suppress(Conflict, NotAuthenticated):
        await start(
            session_id, offer.prompt(settled.results, resumes=settled.offer_id), wait=0, may_refuse=False
        )


async def go_on_without_lost_pages() -> None:
    for session_id in await page_calls.overdue():
        if settled := await page_calls.give_up(session_id):
            await go_on(session_id, settled, Offer(settled.tab))


@writes
def stop(db: Db, session_id: str) -> None:
    """What was said so far is kept, and marked."""
    session = sessions.locked_active(db, session_id)
    page_calls.cancel(db, session)
    if turn := leases.running(db, session):
        turn.stop_requested = True
        after_commit(db, lambda: runner.nudge(session_id))


@writes
def reset(db: Db, session_id: str) -> None:
    """Clears the history and begins a new conversation record. A running turn is cancelled."""
    session = sessions.locked_active(db, session_id)
    handoffs.end_with_conversation(db, session)
    history.drop_after(db, session, 0)
    db.exec(delete(Turn).where(col(Turn.session_id) == session_id))
    session.conversation_token = random_token()
    _history_changed(db, session)
    after_commit(db, lambda: runner.nudge(session_id))


@writes
def drop_last_answer(db: Db, session_id: str) -> int:
    """Removes everything after the last user message, and says how many messages that was."""
    session = sessions.locked_active(db, session_id)
    leases.expect_idle(db, session)
    asked = history.last(db, session_id, SessionMessage.role == "user")
    _history_changed(db, session)
    return history.drop_answer(db, session, asked) if asked else 0


@writes
def insert(db: Db, session_id: str, messages: list[Message]) -> list[Message]:
    """Appends to the history, with no answer."""
    session = sessions.locked_active(db, session_id)
    leases.expect_idle(db, session)
    added = history.continuation(history.open_calls(db, session_id), messages, may_end_open=True)
    counted = sum(message.role in history.COUNTED_ROLES for message in added)
    limits.check_room(db.get_one(ChatClient, session.client_id), session, counted)
    entries = recorder.chained(added, history.last_id(db, session_id), inserted=True)
    recorder.append.within(db, sessions.log_subject(db, session), entries)
    history.append(db, session, added)
    _history_changed(db, session)
    return added


def _history_changed(db: Db, session: ChatSession) -> None:
    session.turn_id = None
    sessions.announce(db, session)
