import io

from PIL import Image
from playwright.sync_api import expect

from tests.support.far_ends.loopback import Reply
from tests.support.pages.axe import violations
from tests.support.pages.browser import PHONE
from tests.support.pages.chat import open_chat

TABLE = "| Plant | Light | Watering | Humidity | Temperature | Price |\n|---|---|---|---|---|--:|\n"
ROW = "| Maidenhair | Indirect | Twice weekly | Considerable | Temperate | 12.50 |\n"
CODE = 'def water(plant):\n    return "<b>" + plant.name  # a comment that is far too long for a phone'
HOSTILE = "<img src=x onerror=window.ran=1><script>window.ran=1</script> [x](javascript:window.ran=1)"


FITS = "thread => thread.scrollWidth <= thread.clientWidth"


def test_a_wide_table_scrolls_by_itself_on_a_phone_while_the_answer_streams(server, provider, new_page):
    page = new_page(**PHONE)
    chat = open_chat(page, server.chat(provider).talk_url)
    gate = provider.hold(f"{TABLE}{ROW}\nThey do **ve", "ry** well.")
    chat.say("Ferns?")
    expect(chat.draft.locator("strong")).to_have_text("ve")
    table = chat.draft.locator(".aivax-table")
    assert table.evaluate("table => (table.scrollLeft = 60, table.scrollLeft)") == 60
    assert chat.find(".aivax-scroller").evaluate(FITS)
    gate.release()
    expect(chat.answers.locator("strong")).to_have_text("very")
    assert not violations(page)


def test_code_loads_the_highlighter_fits_a_phone_and_is_copied(server, provider, new_page):
    page = new_page(**PHONE, permissions=["clipboard-read", "clipboard-write"])
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    chat = open_chat(page, server.chat(provider).talk_url)
    gate = provider.hold("Like this", f":\n\n```python\n{CODE}\n```")
    chat.say("Ferns?")
    expect(chat.draft).to_contain_text("Like this")
    assert not any("highlight" in address for address in fetched)

    gate.release()
    expect(chat.answers.locator(".hljs-keyword").first).to_have_text("def")
    assert any("highlight" in address for address in fetched)
    assert chat.find(".aivax-scroller").evaluate(FITS)
    assert not violations(page)
    chat.press("Copy code")
    expect(chat.find(".aivax-copy-code")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == CODE


def test_each_block_has_its_own_direction_and_links_open_apart(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    provider.say("- `npm` هو مدير الحزم.\n\nSee [care](https://a.example/).")
    chat.say("Ferns?")
    expect(chat.answers.locator("ul")).to_have_css("direction", "rtl")
    expect(chat.answers.locator("p").last).to_have_css("direction", "ltr")
    link = chat.answers.get_by_role("link", name="care")
    expect(link).to_have_attribute("target", "_blank")
    expect(link).to_have_attribute("rel", "noopener noreferrer nofollow")
    assert not violations(page)


def test_only_allowed_images_load_and_markup_is_inert(server, provider, backend, page):
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), "green").save(picture, "PNG")
    backend.on(
        "/fern.png", lambda _: Reply(iter([picture.getvalue()]), headers={"content-type": "image/png"})
    )
    other = backend.url.replace("127.0.0.1", "localhost")
    client = server.client(server.gateway(provider), allowedImageOrigins=[backend.url])
    chat = open_chat(page, server.session(client).talk_url)
    images = f"![Fern]({backend.url}/fern.png) ![Leak]({other}/leak.png)"
    gate = provider.hold(f"{images}\n\n{HOSTILE} and [half]({other}/", "page) done.")
    chat.attach({"<img src=x onerror=window.ran=1>.txt": b"Notes"})
    chat.say(HOSTILE)
    expect(chat.draft.locator("p").last).to_have_text(f"{HOSTILE} and")
    expect(chat.draft.locator("img")).to_have_js_property("naturalWidth", 40)
    expect(chat.draft.get_by_role("link")).to_have_text(["Leak"])
    gate.release()
    expect(chat.answers.get_by_role("link")).to_have_text(["Leak", "half"])
    expect(chat.questions).to_contain_text([HOSTILE])
    expect(chat.find(".aivax-thread :is(img, script)")).to_have_count(1)
    assert page.evaluate("window.ran") is None
    assert not backend.received("/leak.png")
    assert "referer" not in {name.lower() for name in backend.received("/fern.png")[0].headers}
