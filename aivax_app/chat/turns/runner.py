"""Runs one admitted turn in a task of its own, so that it outlives whoever asked for it."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from sqlalchemy.exc import OperationalError

from aivax_app.chat.clients.chat_clients import topic as client_topic
from aivax_app.chat.sessions import history
from aivax_app.chat.tables import TurnStatus
from aivax_app.chat.turns import leases, turn_records
from aivax_app.chat.turns.admission import Admitted
from aivax_app.core import load
from aivax_app.core.errors import AivaxError, Conflict, ProviderFailed, Unavailable
from aivax_app.gateway import pipeline
from aivax_app.gateway.answer import Answer
from aivax_app.gateway.events import Event, ModelStarting, StepStarted, ToolFinished
from aivax_app.monitoring import alerts
from aivax_app.providers.local import ModelStatus
from aivax_app.store import live
from aivax_app.store.outages import outlasting

logger = logging.getLogger(__name__)

_DRAFT_SECONDS = 0.1
# For all running answers together. Each draft costs its page a rendering and a message.
_DRAFTS_PER_SECOND = 100
_LONGEST_LOOK_AWAY_SECONDS = 0.5
_RENEWAL_SECONDS = 3


class Runner:
    def __init__(self, admitted: Admitted, listener: Callable[[Event], None] | None) -> None:
        self.answer = Answer()
        self.error: AivaxError | None = None
        self.status = TurnStatus.RUNNING
        self._admitted = admitted
        self._listener = listener
        self._saved = turn_records.Progress(admitted.parent_id, admitted.session.last_sequence)
        self._saving: asyncio.Task[None] | None = None
        self._model_status: ModelStatus | None = None
        self._draft_is_stale = False
        self._next_draft_at = 0.0

    async def run(self) -> None:
        work = asyncio.create_task(self._infer())
        try:
            await self._watch(work)
            self.status = TurnStatus.STOPPED
        except asyncio.CancelledError:
            self.status, self.error = (
                TurnStatus.INTERRUPTED,
                Unavailable(leases.INTERRUPTION, code="interrupted"),
            )
        if work.done():
            self._settle(work.exception())
        else:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        await self._save_ending()

    async def _infer(self) -> None:
        inference = self._admitted.inference
        stored = await history.messages(self._admitted.session.id, for_model=True)
        if old := self._admitted.replaces:
            stored = [message for message in stored if message.id != old.id]
        if not stored and not inference.messages:
            raise Conflict("The session was reset or ended before this answer began.", code="cancelled")
        with alerts.watching(inference.gateway.id, inference.gateway.name):
            # A page is sent each draft whole, but a listener has passed the words on.
            can_take_back = inference.can_take_back or not self._listener
            whole = replace(inference, messages=stored + inference.messages, can_take_back=can_take_back)
            await pipeline.run(whole, self._on_event)
        if not self.answer.messages():
            answered = self.answer.steps[-1].answered
            raise ProviderFailed(f"The model's answer was empty ({answered and answered.finish_reason}).")

    async def _on_event(self, event: Event) -> None:
        self.answer.apply(event)
        self._draft_is_stale = True
        if isinstance(event, ModelStarting):
            self._model_status = event.status
        elif isinstance(event, StepStarted):
            self._model_status = None
            if len(self.answer.steps) - 1 > self._saved.steps:
                # Shielded: the transaction would commit even if we were cancelled, and we must know.
                self._saving = asyncio.create_task(self._save_finished_steps())
                await asyncio.shield(self._saving)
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
        with live.subscribe(_control_topic(session.id), client_topic(session.client_id)) as control:
            while not (await asyncio.wait([work], timeout=self._until_next_look()))[0]:
                asked = {event["type"] for event in control.poll()}
                if "resend" in asked or (self._draft_is_stale and time.monotonic() >= self._next_draft_at):
                    self._publish_draft()
                if asked - {"resend"} or time.monotonic() >= renew_at:
                    renew_at = time.monotonic() + _RENEWAL_SECONDS
                    if not await self._renew():
                        return

    def _until_next_look(self) -> float:
        return min(max(self._next_draft_at - time.monotonic(), _DRAFT_SECONDS), _LONGEST_LOOK_AWAY_SECONDS)

    async def _renew(self) -> bool:
        turn, steps = self._admitted.turn, self.answer.steps
        # Half a new wording must not outlive a crash beside the whole old one.
        said = steps[-1].text if steps and not self._admitted.replaces else ""
        try:
            return await leases.renew(
                turn.session_id, turn.id, turn.lease, said[: history.MAX_UNFINISHED_KEPT]
            )
        except OperationalError as error:
            logger.warning("Could not renew the lease of turn %s: %s", turn.id, error.orig)
            return True

    def _publish_draft(self) -> None:
        unsaved = self.answer.steps[self._saved.steps :]
        if not self._admitted.turn.commits or len(unsaved) > 1:
            return
        self._draft_is_stale = False
        step, status = unsaved[0] if unsaved else None, self._model_status
        # The first words are never held back.
        if step and step.first_token_ms is not None:
            self._next_draft_at = time.monotonic() + load.pause(_DRAFTS_PER_SECOND)
        tools = step.tools.values() if step else ()
        draft = {
            "type": "draft",
            "lease": self._admitted.turn.lease,
            "after": self._saved.sequence,
            "text": step.text if step else "",
            "reasoning": step.reasoning if step else "",
            "tools": [
                [run.call.function.name, run.result.status if isinstance(run, ToolFinished) else None]
                for run in tools
            ],
            "model": status and asdict(status) | {"error": None},
        }
        live.publish(self._admitted.session.topic, draft)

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
    """Makes the session's running turn look at its row now or, with `resend`, publish its draft again."""
    live.publish(_control_topic(session_id), {"type": reason})
