"""Approvals in a messenger: the question with its two choices, and what the user is told afterwards."""

from aivax_app.channels.adapter import Choice, Incoming
from aivax_app.channels.chats import Chat
from aivax_app.channels.outgoing import replies
from aivax_app.chat.clients.strings import in_every_language
from aivax_app.chat.tables import Approval, ApprovalStatus
from aivax_app.chat.turns.prompt import Decision


def of(message: Incoming) -> Decision | None:
    """A choice names its approval, so an old button cannot answer a newer question."""
    verdict, _, approval_id = message.choice.partition(":")
    return Decision(approval_id, verdict == "allow") if verdict in ("allow", "decline") else None


def question(chat: Chat, approval: Approval) -> list[replies.Outgoing]:
    strings = chat.strings
    text = "\n\n".join([strings["approval_title"], approval.summary, strings["messenger_approval_hint"]])
    choices = [
        Choice(
            label=strings[f"approval_{verdict}"],
            value=f"{verdict}:{approval.id}",
            words=[word for words in in_every_language(f"messenger_{verdict}") for word in words.split(", ")],
        )
        for verdict in ("allow", "decline")
    ]
    return replies.with_choices(chat, replies.notice(chat, text), choices)


def outcome(chat: Chat, approval: Approval, *, is_answered: bool) -> list[replies.Outgoing]:
    """The model's answer tells of a known outcome. An unknown one is too important to leave to it."""
    if is_answered and approval.status != ApprovalStatus.UNKNOWN:
        return []
    headline = approval.summary.partition("\n")[0]
    return replies.notice(chat, f"{headline}\n{chat.strings[f'step_approval_{approval.status}']}")
