"""The page's handle on `assets/chat/markdown/markdown.js`."""

import reflex as rx
from reflex.vars import Var


class Markdown(rx.Component):
    """Takes HTML from `ui.markdown` only: it is put in the page as it is."""

    library = "$/public/chat/markdown/markdown.js"
    tag = "Markdown"
    lib_dependencies: list[str] = ["highlight.js@11.11.1"]  # noqa: RUF012

    html: Var[str]
