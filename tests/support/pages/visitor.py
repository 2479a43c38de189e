"""A chat page without a browser: it sends the page's events, and keeps what the page would show."""

import json
import re
import time
from urllib.parse import urlsplit
from uuid import uuid4

from aivax_app.ui.chat.state import ChatState
from tests.support.pages.console import Socket
from tests.support.pages.live_draft import LiveDraft

_STATE = ChatState.get_full_name()
_WHO = {"visit": 0}


class Visitor(Socket):
    """`shown` is the page's state, `said` its messages as (role, text), and `html` their content."""

    def __init__(self, server, session):
        super().__init__(server)
        self.shown, self.said, self.html, self._draft = {}, [], [], LiveDraft()
        self._path = urlsplit(session.talk_url).path
        self.hydrate(self._path)
        self.do("load")
        self.do("resume", visitor=_WHO)

    @property
    def draft_html(self):
        return self._draft.html if self._draft.id == (self.shown.get("change") or {}).get("draft") else ""

    def do(self, handler, **payload):
        self.emit(f"{_STATE}.{handler}", self._path, **payload)

    def say(self, text, key=None):
        message = {"id": key or uuid4().hex, "text": text, "fileIds": []}
        self.do("send", message=message, visitor=_WHO, page={"tab": "one"})

    def listen(self, seconds):
        try:
            frame = self._socket.recv(seconds)
        except TimeoutError:
            return
        self.heard += frame
        if frame == "2":
            self._socket.send("3")
        elif frame.startswith('42/_event,["draft",'):
            self._draft.update(*json.loads(frame.partition(",")[2])[1:])
        elif frame.startswith("42/_event,"):
            delta = json.loads(frame.partition(",")[2])[1].get("delta") or {}
            self._apply({name.removesuffix("_rx_state_"): new for name, new in delta.get(_STATE, {}).items()})

    def wait_for(self, check, seconds=20):
        deadline = time.monotonic() + seconds
        while not check():
            assert time.monotonic() < deadline, f"The page shows {self.said} and {self.shown}."
            self.listen(0.1)

    def _apply(self, changed):
        self.shown |= changed
        if change := changed.get("change"):
            html = [self._draft.whole(one["content"]) for one in change["add"]]
            self.html = self.html[: change["keep"]] + html
            texts = (re.sub("<.*?>", "", one).strip() for one in html)
            added = [(one["role"], text) for one, text in zip(change["add"], texts, strict=True)]
            self.said = self.said[: change["keep"]] + added
