"""Writes a planned conversation to the log, with the signals that a real one would leave."""

from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

from sqlmodel import col, select

from aivax_app.core.messages import Message, Source, Usage
from aivax_app.operations.demo import handoffs, script
from aivax_app.operations.demo.script import Plan
from aivax_app.people import people
from aivax_app.providers.usage.meter import Call
from aivax_app.server import sample_shop
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db
from aivax_app.transcripts import activity, annotations, recorder
from aivax_app.transcripts.recorder import Entry, Subject
from aivax_app.transcripts.tables import Conversation, Feedback, LogEntry
from aivax_app.transcripts.trace import Piece, Trace

_LABEL = "model-written sample"
_MODEL = "sample-model"
_STAFF = "Sample teammate"
_DOLLARS_PER_TOKEN_IN, _DOLLARS_PER_TOKEN_OUT = 2e-6, 8e-6
_BETWEEN_ENTRIES = timedelta(seconds=20)
_CHANNEL_ODDS = {"web": 4, "telegram": 1}


def write(db: Db, shop: Subject, plan: Plan, random: Random) -> None:
    [channel] = random.choices(list(_CHANNEL_ODDS), list(_CHANNEL_ODDS.values()))
    person_id, revision = people.new_anonymous(db).id, 2 if plan.is_after_publishing else 1
    # The session is one that has expired, so only its id remains.
    subject = replace(
        shop,
        token=new_id(),
        session_id=new_id(),
        channel=channel,
        person_id=person_id,
        gateway_revision=revision,
    )
    entries = _entries(plan, random)
    recorder.append.within(db, subject, entries)
    conversation = db.exec(select(Conversation).filter_by(scope=subject.scope, token=subject.token)).one()
    annotations.set_labels.within(db, conversation.id, [_LABEL])
    _backdate(db, conversation, now() - timedelta(days=plan.days_ago))
    if plan.ending == "handoff":
        handoffs.write(db, conversation, _STAFF, Random(plan.days_ago))
    if plan.ending in ("thumbsUp", "thumbsDown") and (answer := entries[-1].message):
        is_up = plan.ending == "thumbsUp"
        feedback = Feedback(
            message_id=str(answer.id),
            client_id=str(subject.client_id),
            person_id=person_id,
            conversation_token=subject.token,
            rating="up" if is_up else "down",
            comment="" if is_up else plan.complaint,
            given_at=conversation.updated_at,
        )
        db.add(feedback)


def _entries(plan: Plan, random: Random) -> list[Entry]:
    entries = [_said(plan.question)]
    if plan.ending == "error":
        entries.append(Entry("error", text="The provider did not answer in time. This error is a sample."))
    else:
        answer = _answer(plan.answer, plan.article, plan, random)
        entries.append(replace(answer, details={"foundAnswer": plan.article is not None}))
    if plan.ending == "thanks":
        entries.append(_said(script.phrase("thanks", plan.language, random)))
        entries.append(_answer(script.phrase("welcome", plan.language, random), None, plan, random))
    if plan.ending == "handoff":
        signed = {"author": _STAFF}
        entries += [
            Entry("event", text="The visitor asked for a person.", details={"handoff": "requested"}),
            Entry("event", text=f"{_STAFF} took the conversation.", details={"handoff": "taken", **signed}),
            Entry(message=Message(role="assistant", id=new_id(), content=plan.staff_reply), details=signed),
        ]
    linked, parent_id = list[Entry](), None
    for entry in entries:
        linked.append(replace(entry, parent_id=parent_id))
        parent_id = entry.message.id if entry.message else parent_id
    return linked


def _said(text: str) -> Entry:
    return Entry(message=Message(role="user", id=new_id(), content=text))


def _answer(text: str, article: str | None, plan: Plan, random: Random) -> Entry:
    read, written = random.randint(700, 1300) + (0 if plan.is_after_publishing else 400), len(text) // 4
    usage = Usage(prompt_tokens=read, completion_tokens=written)
    cost = read * _DOLLARS_PER_TOKEN_IN + written * _DOLLARS_PER_TOKEN_OUT
    message = Message(role="assistant", id=new_id(), content=text)
    if article:
        message.content, message.sources = f"{text} [1]", [Source(number=1, title=article)]
    return Entry(
        message=message,
        trace=Trace(_MODEL, [Piece("gateway", sample_shop.INSTRUCTIONS)], tools=[], options={}),
        usage=usage,
        elapsed_ms=random.randint(700, 2600),
        calls=[Call(_MODEL, "answer", usage, cost)],
    )


def _backdate(db: Db, conversation: Conversation, start: datetime) -> None:
    entries = db.exec(select(LogEntry).filter_by(conversation_id=conversation.id).order_by(col(LogEntry.id)))
    for position, entry in enumerate(entries.all()):
        entry.created_at = conversation.updated_at = start + position * _BETWEEN_ENTRIES
    conversation.created_at = start
    conversation.handed_off_at = conversation.handed_off_at and conversation.updated_at
    for sums in db.exec(select(activity.Activity).filter_by(conversation_id=conversation.id)):
        sums.quarter = activity.quarter_of(start)
