"""Plants a unique word in every kind of personal data, and searches all storage for it."""

import re
import subprocess
import sys
from dataclasses import dataclass
from uuid import uuid4

from tests.support.attachments import file_part, said
from tests.support.far_ends.voice import AudioEndpoints
from tests.support.servers.databases import stored_text
from tests.support.servers.server import Session, data

PEOPLE = "/api/v1/people"
TOOLS = {"sentinelOptions": {"enabledFunctions": ["Remember", "Calendar"]}}

# The chat page and the console do these over a socket.
_FROM_PAGES = """
import asyncio, sys
from aivax_app.chat.sessions import feedback, sessions
from aivax_app.chat.tables import Handoff
from aivax_app.transcripts import annotations
from aivax_app.store.database import writes

@writes
def leave(db, visitor_key, answer_id, conversation_id, word):
    feedback.give.within(db, visitor_key, answer_id, "down", f"Wrong, {word}")
    if conversation_id:
        annotations.add_note.within(db, conversation_id, "Support", f"Call {word}")
        annotations.set_labels.within(db, conversation_id, [word])
    session = sessions.by_visitor_key.within(db, visitor_key).session
    whose = {"client_id": session.client_id, "person_id": session.person_id}
    db.add(Handoff(**whose, status="ended", asked_by="visitor", reason=word, email=f"{word}@example.com"))

async def main():
    await leave(*sys.argv[1:])

asyncio.run(main())
"""


def unique_word():
    return "q" + uuid4().hex.translate(str.maketrans("0123456789", "ghijklmnop"))[:20]


def visitor_key(session):
    return re.search(r"vky_[\w-]+", session.talk_url)[0]


def last_answer_id(session):
    return data(session.server.http.get(session.path))["messages"][-1]["id"]


def use_pages(session, conversation_id, word):
    server = session.server
    given = (visitor_key(session), last_answer_id(session), conversation_id, word)
    subprocess.run([sys.executable, "-c", _FROM_PAGES, *given], env=server.env, cwd=server.folder, check=True)


def complete(server, gateway, user, message, **fields):
    body = {"model": gateway, "user": user, "messages": [message]} | fields
    reply = server.api.post("/v1/chat/completions", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()["choices"][0]["message"]["content"]


def remember(provider, session, word):
    provider.call(
        ("memory_save", {"content": f"Lives at {word} street"}),
        ("calendar_save", {"title": f"Visit {word}", "start": "2099-01-01T10:00"}),
    )
    provider.say(f"Noted, {word}.")
    session.ask(said(f"I am {word}", file_part(f"{word}.txt", f"The file of {word}".encode())))


@dataclass
class Planted:
    word: str
    tag: str
    session: Session


class Site:
    def __init__(self, server, provider):
        self.server, self.provider = server, provider
        AudioEndpoints(provider)
        self.gateway = server.gateway(provider, systemInstruction="Everyone's instructions.", **TOOLS)
        self.client = server.client(self.gateway, inputModes=["Document"], audioSynthesisSource="a-voice")

    def plant(self):
        """One tag, as a visitor of the site and as a `user` of the API."""
        server, word = self.server, unique_word()
        tag = f"{word}@example.com"
        session = server.session(self.client, tag=tag, extraContext=f"Is {word}", metadata={"name": word})
        remember(self.provider, session, word)
        speech = f"/chat/{visitor_key(session)}/messages/{last_answer_id(session)}/speech"
        assert server.http.post(speech).status_code == 200
        use_pages(session, session.log()["id"], word)

        self.provider.call(("memory_save", {"content": f"Codes as {word}"}))
        self.provider.say(f"Saved {word}.")
        complete(server, self.gateway, tag, said(word, file_part("api.txt", f"Sent by {word}".encode())))
        return Planted(word, tag, session)


def traces(server, text):
    """The places that hold the text. It looks for the text's end, since an index compresses prefixes."""
    needle = text[-12:]
    files = (path for path in server.data_dir.rglob("*") if path.is_file())
    found = [path.name for path in files if needle in path.name or needle.encode() in path.read_bytes()]
    return found + ["rows"] * (needle in stored_text(server)) + ["output"] * (needle in server.output)
