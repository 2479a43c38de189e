"""A small installation that uses every part of the product, and a tour that finds it all again.

`scripts/fixture` keeps one for each release under tests/fixtures. The tour must work on all of them.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import bcrypt
from filelock import FileLock

from tests.support.attachments import file_part, photo, said
from tests.support.far_ends.embedder import Embedder
from tests.support.far_ends.loopback import Loopback
from tests.support.far_ends.provider import Provider
from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.messengers import Telegram
from tests.support.pages.console import ADMIN, COOKIE, ROOT_STATE, Socket, login_as
from tests.support.privacy import PEOPLE, TOOLS, complete, use_pages
from tests.support.servers.databases import set_time
from tests.support.servers.server import CLIENTS, GATEWAYS, ROOT, Server, Session, data, eventually

FIXTURES = ROOT / "tests/fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"), key=lambda path: [*map(int, path.name[8:].split("."))])
CONVERSATIONS = "/api/v1/conversations"

# A vector is tagged with its provider's address, so that address can never change.
_EMBEDDER_PORT = 18937
_CENTURY = 100 * 365 * 86_400
_SUPPORT = "support@example.com"
_PROVIDER_KEY = "the-key-of-the-provider"
_RECEIPT = b"Receipt 5521 for one monstera"
_DOCUMENTS = [
    {"name": "returns", "contents": "A refund is paid within five days.", "tags": ["money"]},
    {
        "name": "pots",
        "contents": "The pot SKU-4471 is made of cerâmica. 植木鉢もあります。",
        "metadata": {"a": 1},
    },
]


@contextmanager
def embedder_of_fixtures():
    with (
        FileLock(Path(tempfile.gettempdir(), "aivax-embedder.lock")),
        closing(Embedder(port=_EMBEDDER_PORT)) as made,
    ):
        yield made


def server_from(release, folder, embedder):
    """Not yet started, on a copy of the release's data folder. Returns it with the facts for `tour`."""
    server = Server(folder, AIVAX_EMBEDDING_URL=embedder.base_url)
    shutil.copytree(release / "data", server.data_dir)
    server.data_dir.chmod(0o700)
    facts = json.loads((release / "facts.json").read_text())
    server.key = facts["key"]
    return server, facts


def fill(server):
    """Returns the facts for `tour`."""
    with closing(Provider()) as provider, closing(Telegram()) as telegram:
        login_as(server, "support", email=_SUPPORT)
        collection = _add_knowledge(server)
        skill = {"slug": "repotting", "description": "When to repot.", "instructions": "In spring."}
        skill_id = data(server.api.post("/api/v1/skills", json=skill))["id"]
        gateway = server.gateway(provider, apiKey=_PROVIDER_KEY, knowledgeCollections=[collection], **TOOLS)
        instructions = {"parameters": {"systemInstruction": "You sell plants."}}
        data(server.api.patch(f"{GATEWAYS}/{gateway}", json=instructions))
        client = server.client(gateway, inputModes=["Document", "Image"], allowHandoffTool=True)
        session = _converse(server, provider, client)
        complete(server, gateway, "api-user", {"role": "user", "content": "From the API"})
        telegram.connect(server, gateway).ask("From Telegram")
        hook_key = _hook_key(server)

    set_time(server, "chat_session", "expires_at", _CENTURY)
    [person] = data(server.api.get(PEOPLE, params={"tag": "visitor-1"}))
    paths = [GATEWAYS, CLIENTS, f"{GATEWAYS}/{gateway}/revisions", f"/api/v1/skills/{skill_id}"]
    paths += [f"{GATEWAYS}/{gateway}", f"{CLIENTS}/{client}", f"{CLIENTS}/{client}/sessions"]
    paths += [f"{COLLECTIONS}/{collection}/{part}" for part in ("documents", "imports")]
    paths += [session.path, f"{session.path}/transcript.json", f"{PEOPLE}/{person['id']}"]
    paths += [f"{CONVERSATIONS}?offsetminutes=0", *(f"{CONVERSATIONS}/{log['id']}" for log in server.logs())]
    answer_id = data(server.http.get(session.path))["messages"][-1]["id"]
    paths += [f"{CONVERSATIONS}/{session.log()['id']}/messages/{answer_id}/context"]
    return {
        "key": server.key,
        "hookKey": hook_key,
        "gateway": gateway,
        "collection": collection,
        "session": [client, session.id, session.access_key, session.talk_url.removeprefix(server.url)],
        "telegram": [telegram.client_id, telegram.hook.removeprefix(server.url)],
        "replies": {path: _read(server, path) for path in paths},
    }


def _add_knowledge(server):
    collection = searchable_collection(server, _DOCUMENTS)
    imports = f"{COLLECTIONS}/{collection}/imports"
    server.api.post(f"{imports}/file", files={"file": ("care.md", b"# Care\n\nWater ferns twice a week.")})
    eventually(lambda: data(server.api.get(imports))[0]["added"])
    eventually(lambda: data(server.api.get("/api/v1/settings/embeddings/status"))["indexedDocuments"] == 3)
    return collection


def _converse(server, provider, client):
    session = server.session(
        client, tag="visitor-1", extraContext="A gold member.", metadata={"plan": "ouro"}
    )
    provider.call(
        ("memory_save", {"content": "Has a cat that chews ferns"}),
        ("calendar_save", {"title": "Repotting", "start": "2099-01-01T10:00"}),
    )
    provider.say("Noted 🌿", reasoning="They have a pet.")
    files = file_part("receipt.txt", _RECEIPT), file_part("leaf.jpg", photo())
    session.ask(said("Olá! When is my refund paid?", *files))
    provider.refuse()
    assert session.send("Still there?").status_code == 502
    session.ask("Still there?")
    use_pages(session, session.log()["id"], "escalated")
    return session


def _hook_key(server):
    """As the console shows it."""
    line = "import asyncio, aivax_app.accounts.hook_key as key; print(asyncio.run(key.current()))"
    return subprocess.check_output([sys.executable, "-c", line], env=server.env, text=True).strip()


def _read(server, path):
    return json.loads(json.dumps(data(server.api.get(path))).replace(server.url, ""))


def _as_far_as_known(found, known):
    """Later releases may add fields."""
    if isinstance(found, dict) and isinstance(known, dict):
        return {name: _as_far_as_known(value, known[name]) for name, value in found.items() if name in known}
    if isinstance(found, list) and isinstance(known, list) and len(found) == len(known):
        return [*map(_as_far_as_known, found, known)]
    return found


def tour(server, facts, embedder):
    """Reads everything that `fill` left, and then goes on working with it."""
    for path, known in facts["replies"].items():
        assert _as_far_as_known(_read(server, path), known) == known, path
    session = Session(server, *facts["session"])
    _open_files_and_pages(session)
    _search(server, facts["collection"])
    assert not any(one["contents"] in text for one in _DOCUMENTS for text in embedder.embedded)
    with ExitStack() as stack:
        provider, telegram, backend = (
            stack.enter_context(closing(k())) for k in (Provider, Telegram, Loopback)
        )
        moved = {"parameters": {"baseAddress": provider.base_url}}
        data(server.api.patch(f"{GATEWAYS}/{facts['gateway']}", json=moved))
        _go_on_talking(session, provider, backend, facts["hookKey"])
        _go_on_in_telegram(server, telegram, provider, *facts["telegram"])
    searchable_collection(server, [{"name": "new", "contents": "Orchids like bark."}])
    assert "Traceback" not in server.output


def _open_files_and_pages(session):
    server = session.server
    _, receipt, leaf = data(server.http.get(session.path))["messages"][0]["content"]
    assert server.http.get(f"{session.path}/files/{receipt['file']['file_id']}").content == _RECEIPT
    preview = server.http.get(f"{session.path}/files/{leaf['file']['file_id']}", params={"preview": True})
    assert preview.headers["content-type"].startswith("image/")
    assert server.http.get(f"{session.talk_url}/widget.json").status_code == 200
    for email in (_SUPPORT, ADMIN["email"]):
        login = server.client_with({}).post("/console/auth/login", json=ADMIN | {"email": email})
        assert login.status_code == 200
    with Socket(server, login.cookies[COOKIE]) as admin:
        admin.emit(f"{ROOT_STATE}.hydrate_and_load", "/console/audit")
        admin.until(_SUPPORT)


def _search(server, collection):
    def best(terms, **options):
        found = data(
            server.api.post("/api/v2/query", json={"collections": collection, "terms": terms} | options)
        )
        return found["results"][0]["document"]["name"]

    # It shares no word with its answer, so only the stored vectors can find it.
    assert best("reembolso") == "returns"
    assert {best(words, reranker="lexical") for words in ("sku4471", "ceramica", "植木")} == {"pots"}
    for words, channels in (("ola refund", ["web"]), ("escalated", ["web"]), ("telegram", ["telegram"])):
        found = data(server.api.get(CONVERSATIONS, params={"filter": words, "offsetminutes": 0}))
        assert [row["channel"] for row in found] == channels


def _go_on_talking(session, provider, backend, hook_key):
    location = backend.on("/context", "Lives in Recife.")
    again = session.server.session(session.client_id, tag="visitor-1", contextLocation=location)
    assert again.access_key == session.access_key
    provider.call(("memory_search", {"query": "gato"}))
    provider.say("Mind the cat.")
    assert session.ask("Is it safe?")["completionText"] == "Mind the cat."
    assert provider.requests[0].headers["authorization"] == f"Bearer {_PROVIDER_KEY}"
    assert bcrypt.checkpw(hook_key.encode(), backend.requests[0].headers["x-request-nonce"].encode())
    assert "chews ferns" in provider.messages[-1]["content"]
    for kept in ("You sell plants.", _RECEIPT.decode(), "Noted 🌿"):
        assert kept in str(provider.messages)
    assert "Mind the cat." in str(session.log())


def _go_on_in_telegram(server, telegram, provider, client_id, hook):
    telegram.server, telegram.client_id, telegram.hook = server, client_id, hook
    telegram.path = f"{CLIENTS}/{client_id}/integrations"
    data(telegram.save(apiBaseUrl=telegram.url))
    # The first update is the one that was answered long ago.
    telegram.say("From Telegram")
    assert telegram.ask("Again")[0].endswith("Again")
    assert str(provider.messages).count("From Telegram") == 2
