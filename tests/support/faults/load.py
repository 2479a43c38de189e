"""Keeps people busy on a cluster, and gathers what the checker needs."""

import json
import threading
import zlib
from contextlib import suppress

import sqlalchemy as sa

from tests.support.far_ends.provider import chunk, ending, stream, words
from tests.support.faults import checker
from tests.support.faults.checker import Talk, answer_to
from tests.support.faults.people import Application, Browser, Completer, Onlooker, Texter
from tests.support.pauses import simulate_delay
from tests.support.servers.databases import engine_of
from tests.support.servers.server import eventually
from tests.support.shop import Shop

_LIMITS = {"messagesPerHour": 100_000, "maxMessages": 100_000}


class Load:
    def __init__(self, replicas, provider, backend, telegram, seed):
        self.replicas, self.provider, self.telegram = replicas, provider, telegram
        self.is_stalled, self.kills = False, 0
        self.stalled_a_call = threading.Event()
        provider.otherwise = lambda body: stream(self._answer(body["messages"]))
        server = replicas[0]
        gateway = Shop(server, provider, backend).id
        client = server.client(gateway, _LIMITS)
        telegram.connect(server, gateway, _LIMITS)
        self.talks = [Talk(f"talk{number}x") for number in range(8)]
        self.sessions = {talk.name: server.session(client, tag=talk.name) for talk in self.talks[:5]}

        def in_session(kind, name, number, where=replicas):
            talk = self.talks[number]
            return kind(self.sessions[talk.name], name, talk, where, seed)

        self.people = [
            *(in_session(Application, "app", number) for number in range(3)),
            in_session(Application, "rival", 2),
            *(in_session(Onlooker, "onlooker", number, [one]) for number, one in enumerate(replicas)),
            *(in_session(Browser, "page", number) for number in (3, 4)),
            *(Texter(telegram, f"70{n}", "phone", self.talks[n], replicas, seed) for n in (5, 6)),
            Completer(gateway, "script", self.talks[7], replicas, seed),
        ]
        self._lives = []

    def _answer(self, messages):
        question = next(one["content"] for one in reversed(messages) if one["role"] == "user")
        if messages[-1]["role"] == "user" and zlib.crc32(question.encode()) % 3 == 0:
            call = {"index": 0, "id": "call", "function": {"name": "find_order", "arguments": '{"order": 1}'}}
            yield from [chunk(tool_calls=[call]), *ending("tool_calls")]
            return
        *first, last = words(answer_to(question))
        yield from first
        simulate_delay(0.25)
        if self.is_stalled:
            self.stalled_a_call.set()
            self.provider.hang()
        yield from [last, *ending()]

    def begin(self, meanwhile):
        self._lives = [meanwhile(person.live) for person in self.people]
        self.wait_until_everyone_is_served()

    def wait_until_everyone_is_served(self):
        wanted = {person: person.done + 2 for person in self.people}

        def served():
            for life in self._lives:
                assert not life.done(), life.result()
            return all(person.done >= count for person, count in wanted.items())

        eventually(served, 90)

    def dismiss(self):
        for person in self.people:
            person.leaving.set()

    def finish(self):
        """Lets each person send one last message, and returns what the checker finds."""
        self.dismiss()
        for life in self._lives:
            life.result()
        server = self.replicas[0]
        eventually(lambda: not self._unfinished(), 60)
        for texter in (person for person in self.people if isinstance(person, Texter)):
            texter.talk.delivered = [text for to, text in self.telegram.sent if to == texter.chat_id]
            [row] = [row for row in self.telegram.sessions() if row["tag"] == texter.chat_id]
            self._read(texter.talk, row["id"])
        for talk in self.talks[:5]:
            self._read(talk, self.sessions[talk.name].id)
        for browser in (person for person in self.people if isinstance(person, Browser)):
            self._look_at(browser)
        assert all(talk.acknowledged for talk in self.talks[:7]), server.output
        return list(checker.problems(self.talks, self.provider.calls, self.kills))

    def _unfinished(self):
        counts = ("turn WHERE status = 'running'", "inbound", "outbound")
        with engine_of(self.replicas[0]).connect() as connection:
            return sum(connection.scalar(sa.text(f"SELECT count(*) FROM {rows}")) for rows in counts)

    def _read(self, talk, session_id):
        """Reads the database: no route gives a messenger's history or marks dropped answers."""
        history = "SELECT body FROM session_message WHERE session_id = :id ORDER BY sequence"
        log = """
            SELECT role, text AS content FROM log_entry JOIN conversation ON conversation.id = conversation_id
            WHERE session_id = :id AND CAST(details AS text) NOT LIKE '%uncommitted%' ORDER BY log_entry.id
        """
        with engine_of(self.replicas[0]).connect() as connection:
            talk.history = _spoken(map(json.loads, connection.scalars(sa.text(history), {"id": session_id})))
            talk.log = _spoken(connection.execute(sa.text(log), {"id": session_id}).mappings())

    def _look_at(self, browser):
        def shown():
            return [(role, text) for role, text in browser.page.said if text]

        with suppress(AssertionError):
            browser.page.wait_for(lambda: shown() == browser.talk.history)
        browser.talk.pages.append(shown())
        browser.close()


def _spoken(messages):
    said = ((message["role"], (message.get("content") or "").strip()) for message in messages)
    return [(role, text) for role, text in said if text and role in ("user", "assistant")]
