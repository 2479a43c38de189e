"""Simulated users for the fault tests. Each calls any replica, and resends as the docs advise."""

import itertools
import random
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
from websockets.exceptions import WebSocketException

from tests.support.faults.checker import answer_to
from tests.support.pages.visitor import Visitor
from tests.support.pauses import simulate_delay
from tests.support.servers.server import sse_data

_PATIENCE_SECONDS = 75
_LOST_SOCKET = (OSError, WebSocketException)


class Person:
    def __init__(self, name, talk, replicas, seed):
        self.name, self.talk, self.replicas = name, talk, replicas
        self.chance = random.Random(f"{seed} {talk.name} {name}")
        self.done = 0
        self.leaving = threading.Event()

    def live(self):
        for number in itertools.count(1):
            is_last = self.leaving.is_set()
            text, deadline = f"{self.talk.name} {self.name}{number}", time.monotonic() + _PATIENCE_SECONDS
            while not self._attempt(text):
                assert time.monotonic() < deadline, f"{text} is stuck. Last heard: {self.talk.heard[-1:]}"
                simulate_delay(0.3)
            self.done += 1
            if is_last:
                return
            simulate_delay(self.chance.uniform(0.1, 0.6))

    def _attempt(self, text):
        with suppress(httpx.TransportError):
            return self.send(self.chance.choice(self.replicas), text)

    def note(self, reply):
        """Whether it succeeded. A failure must be one that says what to do."""
        self.talk.heard.append(reply.text)
        assert reply.status_code in (200, 409, 502, 503), f"{reply.status_code} {reply.text}"
        return reply.status_code == 200


class Application(Person):
    """Calls Send Prompt, streamed or not."""

    def __init__(self, session, *arguments):
        super().__init__(*arguments)
        self.session = session

    def send(self, replica, text):
        body = {"prompt": text, "stream": self.chance.random() < 0.5}
        reply = replica.http.post(f"{self.session.path}/prompt", json=body, headers={"Idempotency-Key": text})
        if not self.note(reply):
            return "has moved on" in reply.text
        result = (sse_data(reply)[-1] if body["stream"] else reply.json())["data"]
        if "completionText" not in result:
            return False
        assert result["completionText"] == answer_to(text)
        self.talk.acknowledged.append(text)
        self.talk.answered.append(text)
        return True


class Completer(Person):
    """Calls chat completions, which keeps no history."""

    def __init__(self, gateway, *arguments):
        super().__init__(*arguments)
        self.gateway = gateway

    def send(self, replica, text):
        reply = replica.api.post("/v1/chat/completions", json={"model": self.gateway, "prompt": text})
        if succeeded := self.note(reply):
            assert reply.json()["choices"][0]["message"]["content"] == answer_to(text)
        return succeeded


class Texter(Person):
    """Writes on Telegram, which sometimes delivers a webhook twice."""

    def __init__(self, telegram, chat_id, *arguments):
        super().__init__(*arguments)
        self.telegram, self.chat_id = telegram, chat_id
        self._updates = {}

    def send(self, replica, text):
        update = self._updates.setdefault(text, self.telegram.text(text, user=self.chat_id))
        if not self.note(self.telegram.post(update, replica.url + urlsplit(self.telegram.hook).path)):
            return False
        self.talk.acknowledged.append(text)
        return self.chance.random() > 0.2


class Browser(Person):
    """Has a chat page open, which connects again only if its socket closes."""

    def __init__(self, session, *arguments):
        super().__init__(*arguments)
        self.session, self.page = session, None

    def send(self, replica, text):
        try:
            self.open(replica)
            return self._say(text)
        except _LOST_SOCKET:
            self.close()
            return False

    def _say(self, text):
        page, refusal = self.page, self.page.shown.get("refusal")
        page.say(text, key=text)
        page.wait_for(lambda: ("user", text) in page.said or page.shown.get("refusal") != refusal, 40)
        if ("user", text) not in page.said:
            return False
        self.talk.acknowledged.append(text)
        page.wait_for(lambda: not page.shown["answering"], 60)
        if ("assistant", answer_to(text)) in page.said:
            self.talk.answered.append(text)
        return True

    def open(self, replica):
        self.page = self.page or Visitor(replica, self.session)

    def close(self):
        if self.page:
            self.talk.heard.append(self.page.heard)
            self.page.__exit__()
        self.page = None


class Onlooker(Browser):
    """Only watches, on one replica, a conversation that others hold."""

    def _say(self, text):
        end = time.monotonic() + 0.3
        self.page.wait_for(lambda: time.monotonic() > end)
        return True
