"""The product itself, run as `aivax serve` in a process of its own."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import uuid
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
from sqlalchemy import insert

from aivax_app.accounts.keys import ApiKey
from aivax_app.store.database import SQLITE_FILE
from aivax_app.store.secrets import fingerprint
from tests.support.far_ends.embedder import shared_embedder
from tests.support.servers import forks
from tests.support.servers.databases import engine_of

ROOT = Path(__file__).resolve().parents[3]
CLIENTS = "/api/v1/web-chat-client"
GATEWAYS = "/api/v1/ai-gateways"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def eventually(check, seconds=30):
    """Returns the first truthy result of `check`."""
    began = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - began
        assert waited < seconds, f"Still {result!r} after {seconds} s."
        # A long wait asks less often, since asking takes CPU from the work that it waits for.
        time.sleep(min(0.05 + waited / 8, 0.5))
    return result


def data(response):
    assert response.status_code == 200, f"{response.status_code} {response.text}"
    return response.json()["data"]


def sse_data(response):
    assert response.status_code == 200, response.text
    lines = (line.removeprefix("data: ") for line in response.text.split("\n") if line.startswith("data: "))
    return [line if line == "[DONE]" else json.loads(line) for line in lines]


class Server:
    """`env` holds whole variable names. A restart keeps the port and the data."""

    # Only tests turn it on: a fork's memory and time to start are not the product's.
    may_fork = False

    def __init__(self, folder, **env):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("AIVAX_", "OPENAI_"))}
        self.folder = folder
        self.data_dir = Path(env.get("AIVAX_DATA_DIR", folder / "data"))
        own = {
            "PYTHONPATH": str(ROOT),
            "AIVAX_DATA_DIR": str(self.data_dir),
            "AIVAX_LOCAL_MODEL": SMALL_MODEL,
            "AIVAX_LOCAL_THREADS": "1",
            "AIVAX_BUILT_IN_OCR": "false",
            "AIVAX_EMBEDDING_URL": shared_embedder().base_url,
            "AIVAX_TRANSCRIPTION_MODEL": "openai/whisper-tiny",
        }
        self.env = inherited | own | {name: str(value) for name, value in env.items()}
        self.port = 0
        self.process = None
        self._log = folder / "server.log"
        self._log.touch()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def command(self, *arguments, **options):
        line = [sys.executable, "-m", "aivax_app", *map(str, arguments)]
        return subprocess.run(line, env=self.env, cwd=self.folder, capture_output=True, text=True, **options)

    def start(self, cold=False):
        """`cold` starts a new interpreter, as a user does. Otherwise tests save seconds with a fork."""
        earlier, arguments = len(self.output), ["serve", "--port", str(self.port)]
        if self.may_fork and not cold and forks.can_run_with(self.env):
            self._skip_first_migration()
            self.process = forks.Fork(arguments, self.env, self.folder, self._log)
        else:
            with self._log.open("a") as log:
                line = [sys.executable, "-m", "aivax_app", *arguments]
                self.process = subprocess.Popen(line, env=self.env, cwd=self.folder, stdout=log, stderr=log)

        def announced():
            assert self.process.poll() is None, self.output
            return re.search(r"Serving on http://127.0.0.1:(\d+)", self.output[earlier:])

        self.port = int(eventually(announced, 300)[1])
        assert self.http.get("/healthz").status_code == 200
        return self

    def _skip_first_migration(self):
        if "AIVAX_DATABASE_URL" not in self.env and not self.data_dir.exists():
            self.data_dir.mkdir(mode=0o700, parents=True)
            (self.data_dir / SQLITE_FILE).write_bytes(forks.empty_database())

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @cached_property
    def key(self):
        """A private API key."""
        return self._insert_key("private", "sk-aiv-acc")

    def new_public_key(self):
        return self._insert_key("public", "pk-aiv-")

    def _insert_key(self, kind, prefix):
        """Writes to the database, since the command that `new_key` runs takes a second or two to start."""
        secret = f"{prefix}{uuid.uuid4().hex}"
        key = ApiKey(label="tests", type=kind, fingerprint=fingerprint(secret), preview=secret[-4:])
        with engine_of(self).begin() as connection:
            connection.execute(insert(ApiKey).values(key.model_dump()))
        return secret

    def new_key(self, *flags):
        done = self.command("keys", "create", "--label", "tests", *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @cached_property
    def http(self):
        """With no credential."""
        return self.client_with({})

    @cached_property
    def api(self):
        """With a private key."""
        return self.client_with({"Authorization": f"Bearer {self.key}"})

    def client_with(self, headers):
        """Its connections are closed when it is dropped, so a test need not close it."""
        # The server speaks plain HTTP, and loading the certificate authorities is slow.
        transport = httpx.HTTPTransport(limits=httpx.Limits(keepalive_expiry=1), verify=False)
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=100, trust_env=False, transport=transport
        )
        weakref.finalize(client, transport.close)
        return client

    def gateway(self, provider, /, name="Shop", **parameters):
        own = {"baseAddress": provider.base_url, "modelName": "scripted"} if provider else {}
        return data(self.api.post(GATEWAYS, json={"name": name, "parameters": own | parameters}))[
            "aiGatewayId"
        ]

    def client(self, gateway_id, limits=None, name="Site", **parameters):
        body = {"name": name, "aiGatewayId": gateway_id, "clientParameters": parameters}
        return data(self.api.post(CLIENTS, json=body | {"limitingParameters": limits}))["id"]

    def session(self, client_id, **fields):
        made = data(self.api.post(f"{CLIENTS}/{client_id}/sessions", json=fields))
        return Session(self, client_id, made["sessionId"], made["accessKey"], made["talkUrl"])

    def chat(self, provider, /, **parameters):
        """A session on a new client of a new gateway with these parameters."""
        return self.session(self.client(self.gateway(provider, **parameters)))

    def logs(self, **wanted):
        """The conversation logs whose rows have these values, newest first."""
        rows, cursor = [], ""
        while cursor is not None:
            page = self.api.get("/api/v1/conversations", params={"limit": 1000, "cursor": cursor})
            rows, cursor = rows + data(page), page.json()["nextCursor"]
        found = (row for row in rows if wanted.items() <= row.items())
        return [data(self.api.get(f"/api/v1/conversations/{row['id']}")) for row in found]


@dataclass
class Session:
    server: Server
    client_id: str
    id: str
    access_key: str
    talk_url: str

    @property
    def path(self):
        return f"/api/v1/public/chat-clients/{self.access_key}"

    def send(self, prompt, headers=None, **fields):
        return self.server.http.post(f"{self.path}/prompt", json={"prompt": prompt} | fields, headers=headers)

    def ask(self, prompt, **fields):
        return data(self.send(prompt, **fields))

    def post(self, route, **options):
        return self.server.http.post(f"{self.path}/{route}", **options)

    def history(self):
        messages = data(self.server.http.get(self.path))["messages"]
        return [(message["role"], message["content"]) for message in messages]

    def log(self):
        return self.server.logs(chatSessionId=self.id)[0]
