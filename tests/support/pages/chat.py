"""Locators and actions for the chat page, alone or inside the widget."""

from tests.support.far_ends.loopback import Reply


class Chat:
    def __init__(self, surface):
        self.find = surface.locator
        self.input = surface.locator(".aivax-input")
        self.questions = surface.locator(".aivax-user:not(.aivax-pending)")
        self.answers = surface.locator(".aivax-assistant:not(.aivax-draft) .aivax-markdown")
        self.draft = surface.locator(".aivax-draft")
        self.problem = surface.locator(".aivax-problem")
        self._surface = surface

    def press(self, name):
        self._surface.get_by_role("button", name=name, exact=True).click()

    def attach(self, files):
        """`files` maps names to contents."""
        with self.input.page.expect_file_chooser() as chooser:
            self.press("Attach files")
        chooser.value.set_files(
            [{"name": name, "mimeType": "application/octet-stream", "buffer": files[name]} for name in files]
        )

    def say(self, text):
        self.input.fill(text)
        self.press("Send")


def open_chat(page, url):
    page.goto(url)
    return Chat(page)


def open_widget(page, url):
    page.goto(url)
    # It is open already if the last page in this tab left it so.
    if page.locator("aivax-widget .launcher").get_attribute("aria-expanded") == "false":
        page.get_by_role("button", name="Open chat").click()
    return Chat(page.frame_locator("aivax-widget iframe"))


def host_page(backend, server, attribute):
    """The address of a page that embeds the widget, on another site than the server's."""
    page = f'<!doctype html><title>Shop</title><script src="{server.url}/widget.js" {attribute}></script>'
    backend.on("/shop", lambda _: Reply(iter([page.encode()]), headers={"content-type": "text/html"}))
    return f"{backend.url}/shop".replace("127.0.0.1", "localhost")
