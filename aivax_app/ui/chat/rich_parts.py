"""Buttons, cards and forms as their views in `assets/chat/parts/` take them, each with its own words."""

from typing import Any

from aivax_app.chat.clients.strings import Strings
from aivax_app.chat.leads import lead_forms
from aivax_app.core.rich_replies import Form, RichReply

_WORDS = {
    "buttons": ("label",),
    "cards": ("label", "open", "previous", "next"),
    "form": ("label", "optional", "choose", "sent", "skip", "start"),
}


def shown(reply: RichReply, strings: Strings) -> dict[str, Any]:
    words = {name: strings[f"{reply.kind}_{name}"] for name in _WORDS[reply.kind]}
    worded = lead_forms.worded(reply, strings) if isinstance(reply, Form) else reply
    return worded.to_wire() | {"words": words}
