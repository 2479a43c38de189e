"""The chat's few icons, drawn here because an icon library outweighs the page's own code."""

from typing import Any

import reflex as rx

_OUTLINES = {
    "alert": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 5v4.5m0 3.5v.1",
    "again": "M19.5 13A7.5 7.5 0 1 1 18 7.5L20 10m0-5v5h-5",
    "attach": "m20 11.5-8 8a5 5 0 0 1-7-7L13.5 4a3.3 3.3 0 0 1 4.7 4.7L10 17a1.7 1.7 0 0 1-2.4-2.4L15 7",
    "check": "m5 12.5 4.5 4.5L19 7.5",
    "chevron": "m7 10 5 5 5-5",
    "clock": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 4.5V12l3 2",
    "close": "m6 6 12 12M18 6 6 18",
    "compose": "M11 4H7a3 3 0 0 0-3 3v10a3 3 0 0 0 3 3h10a3 3 0 0 0 3-3v-4M17.5 3.5l3 3L13 14l-4 1 1-4z",
    "down": "M12 5v14m-6-6 6 6 6-6",
    "microphone": "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zm-3.5 5a6.5 6.5 0 0 0 13 0M12 17.5V21",
    "person": "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20.5c.8-3.4 3.8-5 7.5-5s6.7 1.6 7.5 5",
    "send": "M12 19V5m-6 6 6-6 6 6",
    "spark": "M12 1c1 7 4 10 11 11-7 1-10 4-11 11-1-7-4-10-11-11 7-1 10-4 11-11z",
    "speaker": "M11 5 6.5 9H3v6h3.5l4.5 4zm4 4a4 4 0 0 1 0 6m3-9a8 8 0 0 1 0 12",
    "stop": "M7.5 7.5h9v9h-9z",
}


def icon(name: str) -> rx.Component:
    return rx.el.svg(
        rx.el.path(d=_OUTLINES[name]), view_box="0 0 24 24", class_name="aivax-icon", aria_hidden="true"
    )


def icon_button(name: str, label: Any, class_name: str, **props: Any) -> rx.Component:
    return rx.el.button(
        icon(name), type="button", title=label, aria_label=label, class_name=class_name, **props
    )
