"""Where the browser's files are. A wheel carries them built; a checkout builds them (`build.py`)."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
PROJECT = PACKAGE.parent
IS_CHECKOUT = (PROJECT / "rxconfig.py").is_file() and (PROJECT / "pyproject.toml").is_file()

BUILT = PACKAGE / "frontend" / "built"
PAGES_DIR = BUILT / "pages"
"""The compiled Reflex pages: `client/` for browsers and `backend/` for Reflex's own start-up."""
CHAT_SHELL = "chat.html"
"""The chat's HTML, in `client/` beside the console's `index.html`."""
WIDGET_DIR = BUILT / "widget"
"""The files of `widget/`, with the loader minified."""

ENCODINGS = ("brotli", "gzip")
