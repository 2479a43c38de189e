"""The fields for a gateway's filter, and for the visitor that staff try it as."""

from pydantic import Field

from aivax_app.chat.sessions.sessions import Tag
from aivax_app.core.wire import Metadata, Wire
from aivax_app.knowledge.filters.syntax import MAX_LENGTH
from aivax_app.ui.console.forms import fields


class TrialVisitor(Wire):
    user: Tag = None
    metadata: Metadata = Field(default_factory=dict)


VISITOR: list[fields.Item] = [
    fields.Text("user", "User id", "A session's tag. Leave it empty for an anonymous visitor."),
    fields.Pairs(
        "metadata",
        "Metadata",
        add="Add metadata",
        items=[fields.Text("key", "Name", half=True), fields.Text("value", "Value", half=True)],
    ),
]


def gateway_filter(path: str) -> fields.Text:
    return fields.Area(
        path,
        "Document filter",
        "Only documents that pass it are searched. {metadata.KEY} and {user.id} come from the visitor's "
        "session, and a missing one matches nothing.",
        placeholder='tags has "public" or tags has {metadata.plan}',
        look="code short",
        attributes={"maxLength": MAX_LENGTH, "spellCheck": False, "autoCapitalize": "none"},
    )
