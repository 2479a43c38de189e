"""A customer's page that embeds the widget, on another site than the server's."""

from tests.support.far_ends.loopback import Reply
from tests.support.pages.chat import Chat

_RECORDER = """
window.events = []; window.readied = [];
addEventListener("securitypolicyviolation", (event) => events.push(["violation", event.violatedDirective]));
addEventListener("aivax:ready", ({detail: widget}) => {
  readied.push(widget.id);
  for (const name of ["open", "close", "message", "unread", "error"])
    widget.on(name, (detail) => events.push([name, detail ?? null]));
})"""


class Host:
    def __init__(self, backend, server):
        self._backend, self._server = backend, server
        backend.on("/recorder.js", Reply(_RECORDER, headers={"content-type": "text/javascript"}))

    def tag(self, client, attributes=""):
        return f'<script src="{self._server.url}/widget.js" data-client="{client}" {attributes}></script>'

    def serve(self, document, headers=None):
        reply = Reply(document, headers={"content-type": "text/html; charset=utf-8"} | (headers or {}))
        return self._backend.on("/shop", reply).replace("127.0.0.1", "localhost")

    def page(self, body, direction="ltr", headers=None):
        """The address of a page that records the widget's events."""
        return self.serve(
            f'<!doctype html><html lang="en" dir="{direction}"><title>Shop</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<script src="/recorder.js"></script><body>{body}',
            headers,
        )


def events(page, name):
    return [detail for kind, detail in page.evaluate("events") if kind == name]


def chat_in(page, client=None):
    widget = f'aivax-widget[data-client="{client}"]' if client else "aivax-widget"
    return Chat(page.frame_locator(f"{widget} iframe"))


def include(page, tag):
    """Adds a script tag as a single-page app does, and waits until it has run."""
    page.evaluate(
        """(tag) => new Promise((ran) => {
            const fragment = document.createRange().createContextualFragment(tag);
            fragment.firstChild.onload = () => ran();
            document.body.append(fragment);
        })""",
        tag,
    )
