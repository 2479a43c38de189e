"""What starts and stops with the server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from aivax_app.channels import checks
from aivax_app.channels.email import reader
from aivax_app.channels.incoming import poller, receiver, responder
from aivax_app.channels.outgoing import outbox
from aivax_app.channels.schedules import schedules, timetable
from aivax_app.chat.approvals import approvals
from aivax_app.chat.handoffs import handoffs, mailed_replies, summaries
from aivax_app.chat.sessions import attachments, read_aloud, sessions, webhook_events
from aivax_app.chat.turns import leases, turns
from aivax_app.core import background
from aivax_app.core.settings import settings
from aivax_app.desk import round_robin, takeover, triage
from aivax_app.evals import runner
from aivax_app.gateway.context import vision
from aivax_app.gateway.stateless import hidden_steps, stored_responses
from aivax_app.health import model_watch
from aivax_app.insights import outcome_review, outcomes, refresh
from aivax_app.insights.gaps import closing
from aivax_app.jobs import hold, set_aside
from aivax_app.knowledge import embedding_health, originals
from aivax_app.knowledge.imports import importer, imports
from aivax_app.knowledge.index import indexer, vectors_in_memory
from aivax_app.mail import outbox as mail_outbox
from aivax_app.mail import recipients, threads
from aivax_app.mail import settings as mail_settings
from aivax_app.monitoring import budget
from aivax_app.monitoring.webhooks import deliveries, sender
from aivax_app.people import memories
from aivax_app.privacy import retention
from aivax_app.providers import shutdown
from aivax_app.providers.local import chat_source
from aivax_app.providers.usage import ledger
from aivax_app.store import live, occupancy, rate_limits
from aivax_app.store.database import is_postgres
from aivax_app.store.startup import opened

logger = logging.getLogger(__name__)

_CHORES = (
    (partial(importer.import_files, vision.of_collection), 1),
    (partial(importer.import_addresses, vision.of_collection), 1),
    (partial(importer.refresh_addresses, vision.of_collection), 2),
    (imports.sweep_uploads, 3600),
    (originals.sweep_orphans, 3600),
    (responder.keep_answering, 2),
    (outbox.keep_sending, 2),
    (poller.keep_polling, 2),
    (reader.keep_reading, 2),
    (reader.forget_old_mail, 3600),
    (timetable.queue_due, 1),
    (schedules.sweep_ended, 3600),
    (sender.keep_sending, 2),
    (deliveries.trim, 60),
    (webhook_events.close_quiet, 30),
    (mailed_replies.TIMERS.serve, 2),
    (recipients.forget_old, 3600),
    (threads.forget_old, 3600),
    (mail_outbox.keep_sending, 2),
    (runner.serve, 2),
    (set_aside.sweep_old, 3600),
    (checks.check_due, 2),
    (receiver.forget_old, 3600),
    (ledger.flush, 2),
    (budget.check_budget, 5),
    (hidden_steps.sweep_expired, 600),
    (stored_responses.sweep_expired, 3600),
    (leases.close_lapsed, 2),
    (turns.go_on_without_lost_pages, 2),
    (approvals.expire_overdue, 30),
    (takeover.settle_overdue, 2),
    (triage.wake_snoozed, 2),
    (round_robin.share_out, 2),
    (handoffs.keep_owed_alive, 600),
    (handoffs.end_without_session, 600),
    (summaries.JOBS.serve, 2),
    (outcomes.settle_due, 10),
    (outcome_review.keep_reviewing, 10),
    (sessions.sweep_expired, 600),
    (read_aloud.sweep_expired, 600),
    (attachments.sweep_unused, 600),
    (rate_limits.forget_old_events, 600),
    (memories.forget_expired, 600),
    (retention.enforce, 3600),
    (refresh.keep_refreshing, 5),
    (refresh.keep_up, 15),
    (closing.check_gap_answers, 2),
    (indexer.keep_splitting, 5),
    (indexer.keep_embedding, 5),
    (embedding_health.Watch().check_embeddings, 1),
    (vectors_in_memory.forget_deleted_collections, 600),
    (model_watch.Watch().check_models, 2),
)


def _postgres_chores() -> tuple[tuple[Callable[[], Awaitable[None]], float], ...]:
    # Importing it registers its queue, which Background work should not list on SQLite.
    from aivax_app.knowledge.index import graph_builder

    return (graph_builder.Watch().check_graphs, 30), (graph_builder.JOBS.serve, 2)


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    mail_settings.from_environment()  # A mistake in it stops the start.
    async with opened(), AsyncExitStack() as stack:
        if await hold.since():
            logger.warning(
                "Messengers, mail and webhooks are held after a restore. Run `aivax jobs release`."
            )
        await chat_source.load()
        if not is_postgres():
            stack.enter_context(occupancy.serving())
        await stack.enter_async_context(live.shared_with_replicas())
        wanted = (*_CHORES, *_postgres_chores()) if is_postgres() else _CHORES
        chores = [asyncio.create_task(background.repeat(chore, seconds)) for chore, seconds in wanted]
        if settings().metrics_token:
            from aivax_app.core import metrics

            chores.append(asyncio.create_task(metrics.watch_event_loop()))
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.wait(chores, timeout=5)
            await background.drain(settings().shutdown_seconds)
            await shutdown.close_all()
