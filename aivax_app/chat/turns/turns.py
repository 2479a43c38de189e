"""Starts a turn and runs it in a task of its own, so that it outlives the connection that asked for it."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy.exc import OperationalError

from aivax_app.chat.approvals import approvals
from aivax_app.chat.clients import chat_clients
from aivax_app.chat.page_tools import page_calls
from aivax_app.chat.page_tools.page_offer import Offer
from aivax_app.chat.sessions import history
from aivax_app.chat.tables import TurnStatus, session_topic
from aivax_app.chat.turns import leases, turn_records
from aivax_app.chat.turns.admission import Admitted, Answered, Unredacted, admit
from aivax_app.chat.turns.prompt import Prompt, Result
from aivax_app.core import background, load
from aivax_app.core.errors import (
    AivaxError,
    Conflict,
    NotAuthenticated,
    ProviderFailed,
    SessionBusy,
    Unavailable,
)
from aivax_app.gateway import pipeline
from aivax_app.gateway.answer import Answer
from aivax_app.gateway.answer_parts import AnswerPart
from aivax_app.gateway.events import ApprovedRun, Event, Listener, StepStarted, ToolFinished
from aivax_app.gateway.guardrails import redaction
from aivax_app.jobs.idleness import unless_empty
from aivax_app.monitoring import alerts
from aivax_app.providers.local import ModelStatus
from aivax_app.store import live
from aivax_app.store.outages import outlasting

logger = logging.getLogger(__name__)

WAIT_SECONDS = 60

# Each draft costs its page a rendering and a message. As answers pile up, each slows from ten drafts a second
# to five, and further only to keep all of them together under the higher rate.
_EASY_DRAFTS_PER_SECOND, _MOST_DRAFTS_PER_SECOND = 100, 1500
_SHORTEST_PAUSE_SECONDS, _BUSY_PAUSE_SECONDS = 0.1, 0.2
_RENEWAL_SECONDS = 3


@dataclass(frozen=True)
class Started:
    """The prompt is stored. The turn runs whether or not anyone waits for its result."""

    _outcome: "asyncio.Task[Result | AivaxError] | Answered"

    async def result(self) -> Result:
        outcome = (
            self._outcome if isinstance(self._outcome, Answered) else await asyncio.shield(self._outcome)
        )
        if isinstance(outcome, AivaxError):
            raise outcome
        return outcome


@live.typed
@dataclass(frozen=True)
class LiveDraft:
    """The step that a turn is writing, for the pages that follow its session."""

    lease: str
    after: int
    """The sequence of the last stored message."""
    parts: list[AnswerPart]
    model: ModelStatus | None


async def start(
    session_id: str,
    prompt: Prompt,
    *,
    wait: float = WAIT_SECONDS,
    listener: Listener | None = None,
    may_refuse: bool = True,
) -> Started:
    """Waits up to `wait` seconds for a running turn to end, then raises `SessionBusy`.

    A full process raises `Overloaded` at once. Turn `may_refuse` off where no caller would retry.
    """
    deadline = time.monotonic() + wait
    with live.subscribe(session_topic(session_id)) as changes:
        while True:
            try:
                # Shielded, so that a turn that is admitted also runs, even if the caller disconnects.
                return await asyncio.shield(_admit_and_run(session_id, prompt, listener, may_refuse))
            except SessionBusy:
                if time.monotonic() >= deadline:
                    raise
            # Retry after a second at most, since a lease that expires sends no event.
            retry_at = min(deadline, time.monotonic() + 1)
            while (left := retry_at - time.monotonic()) > 0:
                if any(not isinstance(event, LiveDraft) for event in await changes.take(left)):
                    break


async def _admit_and_run(
    session_id: str, prompt: Prompt, listener: Listener | None, may_refuse: bool
) -> Started:
    if prompt.decision:
        await approvals.expire_overdue(session_id)
    place = load.Place(always=not may_refuse)
    with place.released_on_failure():
        try:
            admitted = await admit(session_id, prompt, place)
        except Unredacted as needed:
            messages = await redaction.on_a_thread(needed.rules, prompt.messages)
            admitted = await admit(session_id, replace(prompt, messages=messages, is_redacted=True), place)
    if isinstance(admitted, Answered):
        place.release()
        return Started(admitted)
    running = background.spawn(Runner(admitted, listener).run())
    running.add_done_callback(place.release)
    return Started(running)


class Runner:
    """Runs the pipeline for an admitted turn. Meanwhile it saves steps, sends drafts and renews the lease."""

    def __init__(self, admitted: Admitted, listener: Listener | None) -> None:
        self.answer = Answer()
        self.error: AivaxError | None = None
        self.status = TurnStatus.RUNNING
        self._admitted = admitted
        self._listener = listener
        self._saved = turn_records.Progress(admitted.parent_id, admitted.session.last_sequence)
        self._saving: asyncio.Task[None] | None = None
        self._next_draft: asyncio.TimerHandle | None = None
        self._next_draft_at = time.monotonic() + _SHORTEST_PAUSE_SECONDS

    async def run(self) -> Result | AivaxError:
        """Returns a failure instead of raising it, since nobody may be waiting."""
        work = asyncio.create_task(self._infer())
        try:
            await self._watch(work)
            self.status = TurnStatus.STOPPED
        except asyncio.CancelledError:
            self.status = TurnStatus.INTERRUPTED
            self.error = Unavailable(leases.INTERRUPTION, code="interrupted")
        if work.done():
            self._settle(work.exception())
        else:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        self._cancel_draft()
        await self._save_ending()
        return self.error or await self._result()

    async def _result(self) -> Result:
        messages, decided, run = self.answer.messages(), self._admitted.decided, self.answer.approved
        if not (decided or self.answer.awaits):
            return Result(messages, self.answer.usage)
        if decided:
            first = (
                run.result.model_copy(update={"id": decided.id}) if isinstance(run, ToolFinished) else None
            )
            messages = [first or decided, *messages]
        asked = await approvals.among(self._admitted.session.id, messages)
        return Result(messages, self.answer.usage, approvals=asked)

    async def _infer(self) -> None:
        inference = self._admitted.inference
        stored = await history.messages(self._admitted.session.id, for_model=True)
        # An allowed call has a provisional result in the history, which this run replaces.
        if old := self._admitted.replaces or (inference.approved and self._admitted.decided):
            stored = [message for message in stored if message.id != old.id]
        if not stored and not inference.messages:
            raise Conflict("The session was reset or ended before this answer began.", code="cancelled")
        with alerts.watching(inference.gateway.id, inference.gateway.name):
            # A page follows whole drafts, so its text can be replaced. A listener may have forwarded it.
            can_take_back = inference.can_take_back or not self._listener
            whole = replace(inference, messages=stored + inference.messages, can_take_back=can_take_back)
            await pipeline.run(whole, self._on_event)
        if not (self.answer.messages() or self._admitted.is_unasked):
            answered = self.answer.steps[-1].answered
            raise ProviderFailed(f"The model's answer was empty ({answered and answered.finish_reason}).")

    async def _on_event(self, event: Event) -> None:
        self.answer.apply(event)
        if isinstance(event, StepStarted) and len(self.answer.steps) - 1 > self._saved.steps:
            # Shielded: the transaction commits even if the turn is cancelled, and `_saved` must show that.
            self._saving = asyncio.create_task(self._save_finished_steps())
            await asyncio.shield(self._saving)
        elif isinstance(event, ApprovedRun) and isinstance(event.run, ToolFinished):
            await outlasting(partial(turn_records.save_approved, self._admitted, self.answer))
        if not self._next_draft:
            left = self._next_draft_at - time.monotonic()
            self._next_draft = asyncio.get_running_loop().call_later(left, self._publish_draft)
        if self._listener:
            self._listener(event)

    async def _save_finished_steps(self) -> None:
        finished = self.answer.steps[:-1]
        self._saved = await outlasting(
            partial(turn_records.save_steps, self._admitted, self._saved, finished)
        )

    async def _watch(self, work: asyncio.Task[None]) -> None:
        """Returns when the work is done or should stop."""
        session = self._admitted.session
        renew_at = time.monotonic() + _RENEWAL_SECONDS
        with live.subscribe(_control_topic(session.id), chat_clients.topic(session.client_id)) as control:
            work.add_done_callback(lambda _: control.deliver({"type": "done"}))
            while True:
                asked = {event["type"] for event in await control.take(renew_at - time.monotonic())}
                if work.done():
                    return
                if "resend" in asked:
                    self._publish_draft()
                if asked != {"resend"} or time.monotonic() >= renew_at:
                    renew_at = time.monotonic() + _RENEWAL_SECONDS
                    if not await self._renew():
                        return

    async def _renew(self) -> bool:
        turn, steps = self._admitted.turn, self.answer.steps
        # A rewording saves no partial text: after a crash it would be stored beside the old answer.
        said = steps[-1].text if steps and not self._admitted.replaces else ""
        try:
            return await leases.renew(
                turn.session_id, turn.id, turn.lease, said[: history.MAX_UNFINISHED_KEPT]
            )
        except OperationalError as error:
            logger.warning("Could not renew the lease of turn %s: %s", turn.id, error.orig)
            return True

    def _cancel_draft(self) -> None:
        if self._next_draft:
            self._next_draft.cancel()
        self._next_draft = None

    def _publish_draft(self) -> None:
        """Also sets the time of the next, which is the only throttle on drafts."""
        self._cancel_draft()
        turn, unsaved = self._admitted.turn, self.answer.steps[self._saved.steps :]
        if not turn.commits or len(unsaved) > 1:
            return
        # The throttle starts after the first token, so that the first words are sent at once.
        if unsaved and unsaved[0].first_token_ms is not None:
            pause = min(load.pause(_EASY_DRAFTS_PER_SECOND), _BUSY_PAUSE_SECONDS)
            pause = max(pause, _SHORTEST_PAUSE_SECONDS, load.pause(_MOST_DRAFTS_PER_SECOND))
            self._next_draft_at = time.monotonic() + pause
        parts = unsaved[0].parts() if unsaved else []
        # The model's error is for staff only.
        model = self.answer.model_status and replace(self.answer.model_status, error=None)
        live.publish(self._admitted.session.topic, LiveDraft(turn.lease, self._saved.sequence, parts, model))

    def _settle(self, error: BaseException | None) -> None:
        if error is None:
            self.status = TurnStatus.AWAITING_TOOLS if self.answer.client_calls else TurnStatus.DONE
            self.error = None
            return
        self.status = TurnStatus.FAILED
        if isinstance(error, AivaxError):
            self.error = error
            logger.warning("Turn %s failed: %s", self._admitted.turn.id, getattr(error, "cause", error))
        elif isinstance(error, OperationalError):
            self._lose_database(error)
        else:
            self.error = AivaxError("Something went wrong on the server.")
            logger.error("Turn %s failed", self._admitted.turn.id, exc_info=error)

    async def _save_ending(self) -> None:
        if self._saving:
            await asyncio.gather(self._saving, return_exceptions=True)
        save = partial(
            turn_records.save_ending, self._admitted, self._saved, self.answer, self.status, self.error
        )
        try:
            self.error = await outlasting(save) or self.error
        except OperationalError as error:
            self._lose_database(error)

    def _lose_database(self, error: OperationalError) -> None:
        logger.warning("Turn %s lost the database: %s", self._admitted.turn.id, error.orig)
        self.status = TurnStatus.INTERRUPTED
        self.error = Unavailable("The database failed during this answer. Try again.", code="interrupted")


def _control_topic(session_id: str) -> str:
    return f"turn:{session_id}"


def nudge(session_id: str, reason: str = "check") -> None:
    """Makes the session's running turn check its row now or, with `resend`, publish its draft again."""
    live.publish(_control_topic(session_id), {"type": reason})


async def go_on(session_id: str, settled: page_calls.Settled, offer: Offer) -> None:
    """Resumes a turn with the results of its page calls, unless something else has ended or resumed it."""
    with suppress(Conflict, NotAuthenticated):
        await start(
            session_id, offer.prompt(settled.results, resumes=settled.offer_id), wait=0, may_refuse=False
        )


@unless_empty(page_calls.PageCalls)
async def go_on_without_lost_pages() -> None:
    for session_id in await page_calls.overdue():
        if settled := await page_calls.give_up(session_id):
            await go_on(session_id, settled, Offer(settled.tab))
