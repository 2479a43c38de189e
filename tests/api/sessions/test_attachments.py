import subprocess
import sys
import threading
from base64 import b64decode, b64encode
from io import BytesIO

import pytest
from PIL import Image

from tests.support.attachments import file_part, from_data_url, photo, said
from tests.support.documents import pdf
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import Provider, ending, stream, words
from tests.support.far_ends.voice import AudioEndpoints, described, recording
from tests.support.pages.console import COOKIE, admin_login
from tests.support.servers.databases import engine_of, set_time, stored_text
from tests.support.servers.server import CLIENTS, GATEWAYS, data, eventually

ALL = ["Image", "Document", "Audio", "Video"]
HEARING = {"transcription": {"modelName": "whisper-1"}}
DESCRIPTION = "A cracked blue mug."


def answers(text):
    return lambda _: stream([*words(text), *ending()])


@pytest.fixture
def provider(provider):
    provider.otherwise = answers("Noted.")
    return provider


@pytest.fixture
def seer():
    seer = Provider()
    seer.otherwise = answers(DESCRIPTION)
    yield seer
    seer.close()


def chat(server, provider, client=None, **gateway):
    return server.session(server.client(server.gateway(provider, **gateway), **client or {"inputModes": ALL}))


def files_of(session):
    return [
        part["file"] for _, content in session.history() if isinstance(content, list) for part in content[1:]
    ]


def complete(server, gateway_id, *messages):
    return server.api.post("/v1/chat/completions", json={"model": gateway_id, "messages": messages})


def test_a_photo_a_pdf_and_a_voice_note_reach_a_text_only_model(server_on, each_database, provider, seer):
    server = server_on(each_database)
    hearing = AudioEndpoints(provider, "It arrived broken.")
    session = chat(server, provider, visionGatewayId=server.gateway(seer), **HEARING)
    picture, note = photo((3000, 1500), turned=True), b64encode(recording("ogg")).decode()
    parts = [
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(picture).decode()}"}},
        file_part("invoice.pdf", pdf("Invoice 4471, one mug")),
        {"type": "input_audio", "input_audio": {"data": note, "format": "wav"}},
    ]
    results = [session.ask(said("Help", *parts)), session.ask("And now?")]

    for call in provider.calls:
        for expected in (DESCRIPTION, '"invoice.pdf"', "Invoice 4471, one mug", "It arrived broken."):
            assert expected in call["messages"][0]["content"]
    assert (len(seer.calls), len(hearing.transcriptions)) == (1, 1)
    shown = from_data_url(seer.messages[0]["content"][1]["image_url"]["url"])
    assert Image.open(BytesIO(shown)).size == (1024, 2048)
    assert [file["kind"] for file in files_of(session)] == ["image", "document", "audio"]
    assert "cracked" not in str([results, session.history()])
    assert note[:200] not in stored_text(server)


def test_what_the_model_takes_is_forwarded(server, provider):
    session = chat(server, provider, modelInputs=["Image", "Audio", "Video", "File"])
    document, film = pdf("Terms"), recording("mp4")
    sent = {
        "a.jpg": photo(),
        "b.webm": recording("webm"),
        "c.mp4": film,
        "d.pdf": document,
        "e.txt": b"Plain",
    }
    session.ask(said("Look", *(file_part(*item) for item in sent.items())))
    _, image, sound, video, file, text = provider.messages[0]["content"]
    assert image["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert b"Secret" not in from_data_url(image["image_url"]["url"])
    assert described(b64decode(sound["input_audio"]["data"]))[0] == sound["input_audio"]["format"] == "mp3"
    assert from_data_url(video["video_url"]["url"]) == film
    assert (file["file"]["filename"], from_data_url(file["file"]["file_data"])) == ("d.pdf", document)
    assert "Plain" in text["text"]


def test_a_prompt_template_keeps_the_attachments(server, provider):
    session = chat(server, provider, modelInputs=["Image"], userPromptTemplate="Customer: {prompt}")
    session.ask(said("Look", file_part("a.jpg", photo())))
    text, image = provider.messages[0]["content"]
    assert (text["text"], image["type"]) == ("Customer: Look", "image_url")


@pytest.mark.parametrize("status", [400, 500])
def test_media_that_the_provider_refuses_goes_as_text(server, provider, seer, status):
    def text_only(body):
        if any(isinstance(message["content"], list) for message in body["messages"]):
            return Reply({"error": {"message": "Image input is not supported."}}, status)
        return answers("Noted.")(body)

    provider.otherwise = text_only
    session = chat(server, provider, modelInputs=["Image"], visionGatewayId=server.gateway(seer))
    assert session.ask(said("Look", file_part("mug.jpg", photo())))["completionText"] == "Noted."
    assert DESCRIPTION in provider.messages[0]["content"]
    assert "Image input is not supported" in str(session.log()["warnings"])


def test_a_fallback_that_cannot_see_is_given_text(server, provider, seer):
    provider.refuse(429, "Busy", {"retry-after": "600"})
    session = chat(server, provider, modelInputs=["Image"], fallbackGatewayId=server.gateway(seer))
    session.ask(said("Look", file_part("mug.jpg", photo())))
    assert '"mug.jpg", which you cannot open' in seer.messages[0]["content"]


def test_what_cannot_be_read_is_a_notice_that_names_it(server, provider, seer, backend):
    for _ in ("the photo", "the scan"):
        seer.refuse(401, "Bad key sk-123")
    client = {"inputModes": ALL, "uploadUnsupportedFiles": True}
    session = chat(server, provider, client, visionGatewayId=server.gateway(seer))
    parts = {
        "mug.jpg": file_part("mug.jpg", photo()),
        "half.jpg": file_part("half.jpg", photo((600, 400))[:2000]),
        "scan.pdf": file_part("scan.pdf", pdf(None)),
        "plan.dwg": file_part("plan.dwg", bytes(range(256))),
        "typo.txt": {"type": "file", "file": {"filename": "typo.txt", "file_data": "not base64!"}},
        "near.jpg": {"type": "image_url", "image_url": {"url": backend.on("/near.jpg", photo())}},
    }
    session.ask(said("Look", *parts.values()))
    assert session.ask("Still there?")["completionText"] == "Noted."
    read = provider.messages[0]["content"]
    for name in parts:
        assert f'"{name}", which you cannot open' in read
    assert "sk-123" not in read
    assert "may contact. Say so" in read
    assert "sk-123" in str(session.log()["warnings"])
    assert (len(seer.calls), backend.requests) == (2, [])

    session.ask(said("Again", parts["mug.jpg"]))
    assert DESCRIPTION in provider.messages[-1]["content"]


def test_the_same_content_is_described_once_even_when_asked_twice_at_once(server, provider, seer, meanwhile):
    release = threading.Event()
    seer.otherwise = lambda body: release.wait(30) and answers(DESCRIPTION)(body)
    gateway_id = server.gateway(provider, visionGatewayId=server.gateway(seer))
    session = server.session(server.client(gateway_id))
    by_api = meanwhile(complete, server, gateway_id, said("Look", file_part("one.jpg", photo())))
    eventually(lambda: seer.calls)
    by_chat = meanwhile(session.send, said("Look", file_part("two.jpg", photo())))
    eventually(session.history)
    release.set()
    assert by_api.result().status_code == by_chat.result().status_code == 200
    assert "cracked" not in by_api.result().text
    assert [DESCRIPTION in call["messages"][0]["content"] for call in provider.calls] == [True, True]
    assert len(seer.calls) == 1


def test_a_description_is_counted_once_and_also_when_the_turn_fails(server, provider, seer):
    gateway = server.gateway(provider, visionGatewayId=server.gateway(seer))
    look = said("Look", file_part("mug.jpg", photo((61, 41))))
    assert [complete(server, gateway, look).json()["usage"]["total_tokens"] for _ in range(2)] == [30, 15]

    session = server.session(server.client(gateway, {"tokensPerDay": 45}, inputModes=ALL))
    assert session.ask(said("Look", file_part("b.jpg", photo((62, 42)))))["usage"]["total_tokens"] == 30
    provider.refuse(401)
    assert session.send(said("Look", file_part("c.jpg", photo((63, 43))))).status_code == 502
    assert "tokensPerDay" in session.send("More").json()["error"]


def test_a_long_document_is_cut_to_the_context(server, provider):
    long = file_part("terms.txt", "\n".join(f"Clause {number} applies." for number in range(5000)).encode())
    session = chat(server, provider, contextMaximumSize=1000, contextOverflowAction="Throw")
    session.ask(said("Read", long, file_part("note.txt", b"A short note.")))
    read = provider.messages[0]["content"]
    assert 1500 < len(read) < 3000
    assert all(text in read for text in ("Clause 0 ", "The rest did not fit", "A short note."))

    def small(body):
        if len(str(body["messages"])) > 8000:
            return Reply({"error": {"message": "This model's maximum context length is 2048."}}, 400)
        return answers("Noted.")(body)

    provider.otherwise = small
    assert chat(server, provider).ask(said("Read", long))["completionText"] == "Noted."
    assert "Clause 0 " in provider.messages[0]["content"]


def test_the_clients_rules_go_by_content(server, provider):
    session = chat(server, provider, {"inputModes": ["Image"], "maxFileMegabytes": 1})
    disguised = file_part("photo.png", pdf("Terms"))
    for refusal, status, cause in [
        (session.send(said("Hi", disguised)), 400, "photo.png needs Document"),
        (session.send("Hi", context=disguised), 400, "photo.png needs Document"),
        (session.send(said("Hi", file_part("a.png", bytes(range(256))))), 400, "uploadUnsupportedFiles"),
        (session.send(said("Hi", file_part("a.png", bytes(1_000_001)))), 413, "a.png: The file is larger"),
        (session.send(said("Hi", *[disguised] * 11)), 400, "10 attachments"),
    ]:
        assert (refusal.status_code, cause in refusal.json()["error"]) == (status, True), refusal.text
    assert session.history() == []
    session.ask(said("Hi", file_part("terms.pdf", photo())))
    assert files_of(session)[0]["media_type"] == "image/jpeg"


def test_a_session_can_send_only_so_much_a_day(server, provider):
    session = chat(server, provider)
    messages = [said("Hi", *(file_part("n.txt", b"%d %d" % (i, j)) for j in range(10))) for i in range(10)]
    route = f"{CLIENTS}/{session.client_id}/sessions/insert-message"
    data(server.api.post(route, json={"sessionId": session.id, "messages": messages}))
    refusal = session.send(said("One more", file_part("n.txt", b"more")))
    assert (refusal.status_code, "retry-after" in refusal.headers) == (429, True)


def test_a_resend_is_known_and_context_is_not_stored(server, provider):
    session = chat(server, provider)
    prompt, context = said("Read", file_part("a.txt", b"Stored words")), file_part("b.txt", b"Passing words")
    for _ in range(2):
        session.ask(prompt, context=context, headers={"Idempotency-Key": "one"})
    assert len(provider.calls) == len(files_of(session)) == 1
    assert "Passing words" in provider.messages[0]["content"]
    assert "Passing words" not in stored_text(server)


PAGE = b"<html><script>alert(1)</script><p>Only mine</p></html>"


def attach(session, name, content):
    """Sends one file, and returns its id."""
    session.ask(said("Hi", file_part(name, content)))
    return files_of(session)[-1]["file_id"]


def test_a_file_is_served_as_a_download_and_never_as_a_page(server, provider):
    session = chat(server, provider)
    page_id = attach(session, '../olá "1"\r\n.html', PAGE)
    got = server.http.get(f"{session.path}/files/{page_id}")
    assert (got.content, got.headers["content-type"]) == (PAGE, "application/octet-stream")
    assert got.headers["content-disposition"] == "attachment; filename*=utf-8''ol%C3%A1%20%221%22%20.html"
    assert got.headers["x-content-type-options"] == "nosniff"
    assert got.headers["content-security-policy"].startswith("sandbox;")


def test_a_recording_is_served_in_ranges_and_a_photo_as_a_preview(server, provider):
    session, sound = chat(server, provider), recording("wav")
    session.ask(said("Hi", file_part("a.wav", sound), file_part("b.heic", photo((1500, 1000)))))
    sound_id, photo_id = (file["file_id"] for file in files_of(session))
    part = server.http.get(f"{session.path}/files/{sound_id}", headers={"Range": "bytes=4-11"})
    assert (part.status_code, part.content) == (206, sound[4:12])
    preview = server.http.get(f"{session.path}/files/{photo_id}?preview=true")
    assert Image.open(BytesIO(preview.content)).width == 640


def test_a_files_id_works_only_in_its_own_session(server, provider):
    gateway_id = server.gateway(provider)
    client_id = server.client(gateway_id, inputModes=ALL)
    session, other = server.session(client_id), server.session(client_id)
    page_id = attach(session, "page.html", PAGE)
    by_id = said("Hi", {"type": "file", "file": {"file_id": page_id}})
    assert session.send(by_id).status_code == 200
    assert (
        other.send(by_id).status_code == server.http.get(f"{other.path}/files/{page_id}").status_code == 404
    )
    assert complete(server, gateway_id, by_id).status_code == 200
    assert "only in its own session" in provider.messages[0]["content"]


def test_the_console_serves_a_file_only_to_staff(server, provider):
    page_id = attach(chat(server, provider), "page.html", PAGE)
    assert server.http.get(f"/console/files/{page_id}").status_code == 401
    staff = server.client_with({"Cookie": f"{COOKIE}={admin_login(server)}"})
    assert staff.get(f"/console/files/{page_id}").content == PAGE


def test_a_vision_gateway_must_exist_and_stays_while_in_use(server, provider):
    built_in, vision_id = server.gateway(None), server.gateway(provider)
    refusal = server.api.post(GATEWAYS, json={"name": "A", "parameters": {"visionGatewayId": built_in}})
    assert "cannot see" in refusal.json()["error"]
    server.gateway(provider, visionGatewayId=vision_id)
    assert server.api.delete(f"{GATEWAYS}/{vision_id}").status_code == 409


def test_files_stay_while_a_log_or_a_session_needs_them(server_on, each_database, provider):
    server = server_on(each_database)
    session = chat(server, provider)
    session.ask(said("Hi", file_part("a.jpg", photo()), file_part("b.txt", b"Words to erase")))
    # Refused as a whole, after its first file was stored.
    session.send(said("Hi", file_part("c.txt", b"Never sent"), file_part("d", bytes(range(256)))))
    log_id, logged = session.log()["id"], [file["file_id"] for file in files_of(session)]

    def left_after_sweep():
        sweep = (
            "import asyncio; from aivax_app.server import lifecycle;"
            "asyncio.run(lifecycle.attachments.sweep_unused())"
        )
        subprocess.run([sys.executable, "-c", sweep], env=server.env, cwd=server.folder, check=True)
        return [path for id in logged for path in server.data_dir.glob(f"files/*/{id}*")]

    assert set_time(server, "attachment", "created_at", -90_000, session_id=session.id) == 3
    data(server.api.delete(f"{CLIENTS}/{session.client_id}/sessions/{session.id}"))
    assert len(left_after_sweep()) == 3
    assert set_time(server, "attachment", "created_at", 0, session_id=session.id) == 2
    with engine_of(server).begin() as connection:
        connection.exec_driver_sql(f"DELETE FROM attachment_use WHERE conversation_id = '{log_id}'")
    assert left_after_sweep() == []
    with engine_of(server).connect() as connection:
        assert "Words to erase" not in str(connection.exec_driver_sql("SELECT * FROM media_text").all())
