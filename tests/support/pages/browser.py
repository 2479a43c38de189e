"""Chromium, through Playwright."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# The headless shell is the same engine, for a third less CPU.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=20_000)


def launch(chromium, microphone="allow"):
    fakes = ["--use-fake-device-for-media-stream", f"--use-fake-ui-for-media-stream={microphone}"]
    return chromium.launch(executable_path=CHROMIUM, args=_QUIET + fakes)


# Per module, because Playwright keeps an event loop running on this thread, where async tests need their own.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright.chromium)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own. Options are Playwright's, such as `**PHONE`."""
    contexts = []

    def opened(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        return contexts[-1].new_page()

    yield opened
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()
