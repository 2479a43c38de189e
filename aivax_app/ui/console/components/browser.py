"""Python names for the React components in `assets/console-ui/`."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from aivax_app.ui.reflex_compat.components import ReactComponent

_FOLDER = "$/public/console-ui"
_with_submission = passthrough_event_spec(dict[str, Any])


class Styled(rx.el.Div):
    """A page's root. Importing the stylesheet here keeps it out of the chat page."""

    def add_imports(self) -> dict[str, Any]:
        files = "console.css", "shell/sidebar.css", "reader.js", "presses.js"
        return {"": [f"{_FOLDER}/{name}" for name in files]}


class _Draft(ReactComponent):
    library = f"{_FOLDER}/forms/draft.jsx"


class Draft(_Draft):
    initial: rx.Var[dict[str, Any]]
    outcome: rx.Var[dict[str, Any]]
    leave_warning: rx.Var[str]
    on_save: rx.EventHandler[_with_submission]


class PostedDraft(_Draft):
    action: rx.Var[str]
    initial: rx.Var[dict[str, Any]]
    unreachable: rx.Var[str]


class Submit(_Draft):
    label: rx.Var[str]
    discard_label: rx.Var[str]
    unsaved_label: rx.Var[str]


class DraftButton(_Draft):
    busy: rx.Var[bool]
    on_press: rx.EventHandler[_with_submission]


class When(_Draft):
    path: rx.Var[str]
    equals: rx.Var[Any]
    negate: rx.Var[bool]


class Tabs(_Draft):
    labels: rx.Var[list[str]]


class Preview(_Draft):
    src: rx.Var[str]
    path: rx.Var[str]
    keys: rx.Var[list[str]]
    title: rx.Var[str]


class _Frame(ReactComponent):
    library = f"{_FOLDER}/forms/sections.jsx"


class Group(_Frame):
    title: rx.Var[str]
    anchor: rx.Var[str]
    about: rx.Var[str]
    counted: rx.Var[str]
    mark: rx.Var[str]
    starts_open: rx.Var[bool]


class SaveBar(_Frame):
    pass


class Workbench(_Frame):
    labels: rx.Var[list[str]]


class LauncherPreview(ReactComponent):
    library = f"{_FOLDER}/forms/launcher-preview.jsx"
    path: rx.Var[str]
    label: rx.Var[str]


class Trial(ReactComponent):
    library = f"{_FOLDER}/forms/trials.jsx"
    label: rx.Var[str]
    paths: rx.Var[list[str]]
    result: rx.Var[dict[str, Any]]
    on_press: rx.EventHandler[_with_submission]


class Watch(ReactComponent):
    library = f"{_FOLDER}/forms/trials.jsx"
    paths: rx.Var[list[str]]
    also: rx.Var[Any]
    on_change: rx.EventHandler[_with_submission]


class Notes(ReactComponent):
    library = f"{_FOLDER}/forms/controls.jsx"
    notes: rx.Var[dict[str, dict[str, str]]]


class _Control(ReactComponent):
    library = f"{_FOLDER}/forms/controls.jsx"
    path: rx.Var[str]
    label: rx.Var[str]
    hint: rx.Var[str]
    rule: rx.Var[str]


class Field(_Control):
    control: rx.Var[str]
    options: rx.Var[list[dict[str, Any]]]
    resets: rx.Var[dict[str, Any]]
    attributes: rx.Var[dict[str, Any]]


class Choices(_Control):
    options: rx.Var[list[dict[str, Any]]]
    empty_label: rx.Var[str]
    filter_label: rx.Var[str]
    gone_label: rx.Var[str]


class Rows(_Control):
    keyed: rx.Var[bool]
    blank: rx.Var[dict[str, Any]]
    add_label: rx.Var[str]
    remove_label: rx.Var[str]


class _Widget(ReactComponent):
    library = f"{_FOLDER}/widgets.jsx"


class Loaded(_Widget):
    path: rx.Var[str]
    section: rx.Var[str]
    label: rx.Var[str]
    slow_label: rx.Var[str]
    reload_label: rx.Var[str]


class Toast(_Widget):
    name: rx.Var[str]
    text: rx.Var[str]
    tone: rx.Var[str]


class LanguageSwitch(_Widget):
    label: rx.Var[str]


class SkipLink(_Widget):
    label: rx.Var[str]


class LocalTime(_Widget):
    value: rx.Var[str]


class Copyable(_Widget):
    text: rx.Var[str]
    label: rx.Var[str]
    done_label: rx.Var[str]


class Action(_Widget):
    acknowledged: rx.Var[int]
    leaves: rx.Var[bool]
    on_act: rx.EventHandler[no_args_event_spec]
    on_press: rx.EventHandler[passthrough_event_spec(int)]


class BackLink(_Widget):
    to: rx.Var[str]


class Confirm(ReactComponent):
    library = f"{_FOLDER}/dialogs.jsx"
    name: rx.Var[str]
    subject: rx.Var[str]
    label: rx.Var[str]
    question: rx.Var[str]
    consequence: rx.Var[str]
    cancel_label: rx.Var[str]
    on_confirm: rx.EventHandler[no_args_event_spec]


class Poll(_Widget):
    seconds: rx.Var[int]
    on_tick: rx.EventHandler[no_args_event_spec]
