from playwright.sync_api import expect

from tests.support.attachments import file_part, photo, said
from tests.support.documents import pdf
from tests.support.far_ends.voice import recording


def test_staff_see_a_conversations_files(console, server, provider):
    gateway_id = server.gateway(provider)
    session = server.session(server.client(gateway_id, inputModes=["Image", "Document", "Audio"]))
    name, invoice = '<img src=x onerror="alert(1)">.pdf', pdf("Invoice 4471")
    sent = {"mug.jpg": photo((900, 600)), name: invoice, "note.ogg": recording("ogg")}
    provider.say("I am sorry about the mug.")
    session.ask(said("It came broken", *(file_part(*item) for item in sent.items())))

    console.goto(f"{server.url}/console/conversations/{session.log()['id']}")
    expect(console.get_by_alt_text("mug.jpg")).to_have_js_property("naturalWidth", 640)
    expect(console.locator("audio")).to_be_visible()
    with console.expect_download() as download:
        console.get_by_role("link", name=name).click()
    assert download.value.path().read_bytes() == invoice
