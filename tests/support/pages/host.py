"""A host page's scripts, as its developer would write them."""

import time

import jwt

from tests.support.pages.chat import Chat

SECRET = "an identity secret of the tests, and long enough"


def token(sub, seconds=600, secret=SECRET, **claims):
    return jwt.encode({"sub": sub, "exp": int(time.time()) + seconds} | claims, secret, "HS256")


def open_host(page, url, script=""):
    """Runs `script` and opens the chat. The widget's events gather in `messages` and `errors`."""
    page.goto(url)
    page.wait_for_function("window.Aivax")
    page.evaluate(f"""() => {{
        Object.assign(window, {{messages: [], errors: [], runs: []}});
        Aivax.on("message", ({{role, text}}) => messages.push([role, text]));
        Aivax.on("error", ({{code}}) => errors.push(code));
        {script};
        Aivax.open();
    }}""")
    return Chat(page.frame_locator("aivax-widget iframe"))
