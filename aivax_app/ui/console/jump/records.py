"""The records that the quick jump finds. A role gets those whose page it may open."""

from typing import Any, NamedTuple

from aivax_app.accounts.staff import Role
from aivax_app.chat.tables import ChatClient
from aivax_app.desk.saved_replies import SavedReply
from aivax_app.evals.tables import Case, Run, Suite
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.skills.tables import Skill
from aivax_app.insights.gaps.tables import Gap
from aivax_app.insights.tables import Topic
from aivax_app.knowledge.tables import Collection, Document
from aivax_app.monitoring.webhooks.tables import Webhook
from aivax_app.people.people import Person
from aivax_app.store import names
from aivax_app.store.names import Source
from aivax_app.transcripts.tables import Conversation
from aivax_app.ui.console import paths
from aivax_app.ui.console.jump import places
from aivax_app.ui.console.language import t

MAX_OF_A_KIND = 2000


class _Kind(NamedTuple):
    label: str
    route: str
    glyph: str = "record"


_BY_NAME = {
    Source(Gateway, "name"): _Kind("Gateway", f"{paths.GATEWAYS}/[record]", "gateway"),
    Source(ChatClient, "name"): _Kind("Chat client", f"{paths.CLIENTS}/[record]", "client"),
    Source(Collection, "name"): _Kind("Collection", f"{paths.KNOWLEDGE}/[record]", "collection"),
    Source(Suite, "name"): _Kind("Test suite", f"{paths.TEST_SUITES}/[record]", "suite"),
    Source(Skill, "slug"): _Kind("Skill", f"{paths.SKILLS}/[record]", "skill"),
}
_CONVERSATION = _Kind("Conversation", f"{paths.CONVERSATIONS}/[record]")
_BY_ID = _BY_NAME | {
    Source(Conversation, "title"): _CONVERSATION,
    Source(Conversation, "title", key="session_id"): _CONVERSATION,
    Source(Person, "external_id"): _Kind("Person", f"{paths.PEOPLE}/[record]"),
    Source(Document, "name", "collection_id"): _Kind(
        "Document", f"{paths.KNOWLEDGE}/[record]/documents/[item]"
    ),
    Source(Case, owner="suite_id"): _Kind("Test case", f"{paths.TEST_SUITES}/[record]/cases/[item]"),
    Source(Run, owner="suite_id"): _Kind("Test run", f"{paths.TEST_SUITES}/[record]/runs/[item]"),
    Source(Topic, "name"): _Kind("Topic", f"{paths.TOPICS}/[record]"),
    Source(Gap): _Kind("Gap", f"{paths.GAPS}/[record]"),
    Source(SavedReply, "name"): _Kind("Saved reply", f"{paths.SAVED_REPLIES}/[record]"),
    Source(Webhook, "name"): _Kind("Webhook", f"{paths.WEBHOOKS}/[record]"),
}


async def listed(role: Role) -> list[dict[str, Any]]:
    """Each kind with its records, and the sections that every one of them has."""
    kinds = _open_to(role, _BY_NAME)
    found = await names.newest(list(kinds), MAX_OF_A_KIND)
    return [
        {
            "label": t(kind.label),
            "words": places.in_both_languages(kind.label),
            "glyph": kind.glyph,
            "records": [{"title": row.name, "to": _address(kind, row)} for row in rows],
            "sections": places.sections(kind.route, role),
        }
        for kind, rows in zip(kinds.values(), found, strict=True)
    ]


async def with_id(wanted_id: str, role: Role) -> dict[str, str] | None:
    found = await names.find(list(_open_to(role, _BY_ID)), wanted_id)
    if found is None:
        return None
    source, row = found
    kind = _BY_ID[source]
    label = t(kind.label)
    return {"title": row.name or row.id, "detail": label, "glyph": kind.glyph, "to": _address(kind, row)}


def _open_to(role: Role, kinds: dict[Source, _Kind]) -> dict[Source, _Kind]:
    return {source: kind for source, kind in kinds.items() if places.may_open(role, kind.route)}


def _address(kind: _Kind, row: names.Named) -> str:
    return kind.route.replace("[record]", row.owner_id or row.id).replace("[item]", row.id)
