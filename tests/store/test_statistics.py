import json
import subprocess
import sys

from tests.support.servers.databases import fresh_database

# Two conversations, a minute before and at today's midnight in a zone that is 5:45 ahead of UTC.
_AROUND_MIDNIGHT = """
import asyncio, json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo
from aivax_app.transcripts import activity, statistics
from aivax_app.transcripts.tables import Conversation, Feedback
from aivax_app.store.database import writes
from aivax_app.store.startup import opened

zone = ZoneInfo("Asia/Kathmandu")
midnight = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0).astimezone(UTC)

@writes
def add(db, name, at, tokens):
    names = dict.fromkeys(["id", "token", "origin", "channel", "gateway_id", "gateway_name"], name)
    db.add(Conversation(scope="session", created_at=at, **names))
    db.flush()
    db.add(activity.Activity(conversation_id=name, quarter=activity.quarter_of(at), tokens=tokens))
    ids = dict.fromkeys(["message_id", "client_id", "person_id", "conversation_token"], name)
    db.add(Feedback(rating="down", given_at=at, **ids))

async def main():
    async with opened():
        await add("late", midnight - timedelta(minutes=1), 5)
        await add("early", midnight, 7)
        found = await statistics.overview(3, zone)
    days = [[day.conversations, day.tokens, day.thumbs_down] for day in found.days]
    print(json.dumps([days, [answer.conversation_id for answer in found.worst]]))

asyncio.run(main())
"""


def test_a_day_ends_at_the_readers_midnight(each_database, tmp_path, monkeypatch):
    with fresh_database(each_database) as env:
        for name, value in ({"AIVAX_DATA_DIR": tmp_path} | env).items():
            monkeypatch.setenv(name, str(value))
        printed = subprocess.check_output([sys.executable, "-c", _AROUND_MIDNIGHT])
    assert json.loads(printed) == [[[0, 0, 0], [1, 5, 1], [1, 7, 1]], ["early", "late"]]
