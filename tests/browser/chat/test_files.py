from pathlib import Path

from playwright.sync_api import expect

from tests.support.pages.chat import host_page, open_chat, open_widget

GIVE = """(box, [type, name]) => {
    const data = new DataTransfer();
    data.items.add(new File([`The text of ${name}`], name));
    const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    box.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""
HEIC = Path(__file__).with_name("gradient.heic").read_bytes()


def test_each_refused_file_says_why_and_a_large_one_is_not_uploaded(server, provider, page):
    session = server.session(server.client(server.gateway(provider), maxFileMegabytes=1))
    chat = open_chat(page, session.talk_url)
    uploads = []
    page.on("request", lambda request: request.method == "POST" and uploads.append(request.url))
    expect(chat.input).to_be_editable()
    expect(chat.find(".aivax-record, .aivax-speak")).to_have_count(0)

    program = b"\x7fELF" + bytes(range(256))
    chat.attach({"IMG_1.HEIC": HEIC, "big.txt": b"x" * 1_000_001, "fake.png": program, "empty.txt": b""})
    expect(chat.find(".aivax-upload-failed small")).to_have_text(
        [
            "This file is too large. The limit is 1 MB.",
            "This kind of file cannot be read. You can send: images, documents.",
            "This file is empty.",
        ]
    )
    assert not any("big.txt" in url for url in uploads)
    provider.say("Got it.")
    expect(chat.find(".aivax-upload-ready")).to_have_count(1)
    chat.press("Send")
    expect(chat.answers).to_have_text(["Got it."])
    expect(chat.find(".aivax-upload")).to_have_count(0)


def test_files_are_chosen_dropped_pasted_and_shown_after_a_reload(server, provider, page):
    session = server.chat(provider)
    chat = open_chat(page, session.talk_url)
    chat.attach({"IMG_1.HEIC": HEIC})
    chat.input.evaluate(GIVE, ["dragover", "dropped.txt"])
    expect(chat.find(".aivax-drop")).to_be_visible()
    chat.input.evaluate(GIVE, ["drop", "dropped.txt"])
    chat.input.evaluate(GIVE, ["paste", "<b>pasted & ação.txt"])
    expect(chat.find(".aivax-upload-ready")).to_have_count(3)
    chat.press("Remove dropped.txt")
    provider.say("Got them.")
    chat.press("Send")
    expect(chat.answers).to_have_text(["Got them."])
    expect(chat.find(".aivax-upload")).to_have_count(0)

    page.reload()
    expect(chat.questions.locator("img")).to_have_js_property("naturalWidth", 320)
    expect(chat.questions.locator(".aivax-file-name")).to_have_text(["<b>pasted & ação.txt"])
    address = chat.questions.locator(".aivax-file").get_attribute("href")
    assert server.http.get(address).text == "The text of <b>pasted & ação.txt"
    stranger = server.session(session.client_id).talk_url
    assert server.http.get(f"{stranger}/files/{address.rpartition('/')[2]}").status_code == 404


def test_an_upload_needs_a_session_and_keeps_to_its_limit(server, provider):
    session = server.session(server.client(server.gateway(provider), maxFileMegabytes=1))
    assert server.http.post("/chat/nobody/files", content=b"text").status_code == 401
    assert server.http.post(f"{session.talk_url}/files", content=b"x" * 1_000_001).status_code == 413


def test_a_failed_upload_leaves_the_chat_working_and_a_refused_message_keeps_its_files(
    server, provider, page
):
    client = server.client(server.gateway(provider), {"messagesPerHour": 1})
    chat = open_chat(page, server.session(client).talk_url)
    page.route("**/files?*", lambda route: route.abort())
    chat.attach({"notes.txt": b"Ferns like shade."})
    expect(chat.find(".aivax-upload-failed")).to_contain_text("The upload failed")
    chat.say("Hello")
    expect(chat.answers).to_have_text(["Echo: Hello"])

    held = []
    page.route("**/files?*", lambda route: held.append(route))
    chat.press("Try notes.txt again")
    expect(chat.find(".aivax-upload progress")).to_be_visible()
    chat.say("Read this")
    expect(chat.find(".aivax-footer .aivax-note")).to_have_text("Sends when the upload finishes")
    held[0].continue_()
    expect(chat.problem).to_contain_text("hourly message limit")
    expect(chat.input).to_have_value("Read this")
    expect(chat.find(".aivax-upload-ready")).to_contain_text("notes.txt")


def test_an_anonymous_visitors_first_files_open_one_session(server, provider, backend, new_page):
    client = server.client(server.gateway(provider), {"sessionsPerHourPerAddress": 1}, allowAnonymous=True)
    foreign = server.http.post(f"/embed/{client}/sessions", headers={"origin": backend.url})
    assert foreign.status_code == 403
    shop, page = host_page(backend, server, f'data-client="{client}"'), new_page()
    chat = open_widget(page, shop)
    chat.attach({"one.txt": b"One", "two.txt": b"Two"})
    expect(chat.find(".aivax-upload-ready")).to_have_count(2)
    chat.say("Compare these")
    expect(chat.answers).to_have_count(1)
    chat = open_widget(page, shop)
    expect(chat.questions.locator(".aivax-file-name")).to_have_text(["one.txt", "two.txt"])
    expect(chat.questions.locator(".aivax-bubble")).to_have_text("Compare these")

    second = open_widget(new_page(), shop)
    second.attach({"three.txt": b"Three"})
    expect(second.find(".aivax-upload-failed")).to_contain_text("Too many conversations")
