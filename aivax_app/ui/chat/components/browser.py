"""Python bindings for `assets/chat/`, whose scripts do whatever must not wait for the server."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import Var

from aivax_app.ui.reflex_compat.components import ReactComponent, callback, expression

_FOLDER = "$/public/chat"


def view(path: str, kind: Any = str) -> Any:
    """A value of the browser's `View` (see `assets/chat/types.d.ts`)."""
    return expression(f"view.{path}", {f"{_FOLDER}/view.js": "useView"}, "const view = useView();").to(kind)


def draft(name: str, kind: Any = str) -> Any:
    """A value of the answer that is being written: see `Draft` in `assets/chat/types.d.ts`."""
    imports = {f"{_FOLDER}/live-draft.js": "useDraft"}
    return expression(f"draft.{name}", imports, "const draft = useDraft();").to(kind)


def text(name: str) -> Any:
    """A string in the visitor's language."""
    return view(f"strings.{name}")


def script(module: str, function: str) -> Any:
    return expression(function, {f"{_FOLDER}/{module}.js": function})


def of_view(module: str, function: str) -> Any:
    """What a script's function makes of the `View`."""
    imports = {f"{_FOLDER}/view.js": "useView", f"{_FOLDER}/{module}.js": function}
    return expression(f"{function}(view)", imports, "const view = useView();")


def click_calls(module: str, function: str, argument: Any) -> dict[str, Any]:
    return {"onClick": callback(script(module, function), argument)}


class OnDemand(ReactComponent):
    """A component of `assets/chat/media/`, which the page fetches when it first needs one."""

    library = f"{_FOLDER}/on-demand.js"

    part: Var[str]
    files: Var[Any]


class ActionCard(ReactComponent):
    """An action that waits for the visitor's approval, or what came of it. Its code loads on first use."""

    library = f"{_FOLDER}/page-tools/action-card.js"

    part: Var[Any]
    connection: Var[str]
    on_decide: rx.EventHandler[passthrough_event_spec(str, bool)]


class Access(ReactComponent):
    library = f"{_FOLDER}/access.js"


class Slow(ReactComponent):
    """Says that the answer is taking longer than usual, when `output` has not changed for a while."""

    library = f"{_FOLDER}/slow.js"

    output: Var[Any]
    status: Var[str]
    call: Var[Any]


class OnSession(ReactComponent):
    """Calls `on_session` with the visitor's key, on each new connection and when the key changes."""

    library = f"{_FOLDER}/session.js"

    connection: Var[str]
    on_session: rx.EventHandler[passthrough_event_spec(str)]


class Sources(ReactComponent):
    library = f"{_FOLDER}/sources/list.jsx"

    sources: Var[Any]
    message_id: Var[str]


class TypedPart(ReactComponent):
    """A part whose view is in `assets/chat/parts/`, which the page fetches when it first needs one."""

    library = f"{_FOLDER}/parts/loader.js"

    part: Var[Any]
    message_id: Var[str]


class Markdown(ReactComponent):
    """Takes HTML from `ui.markdown` only: it is put in the page as it is."""

    library = f"{_FOLDER}/markdown/markdown.js"
    lib_dependencies: list[str] = ["highlight.js@11.11.1"]  # noqa: RUF012

    html: Var[str]
