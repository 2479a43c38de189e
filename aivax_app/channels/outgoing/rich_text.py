"""Cards and forms as text, for messengers. Their words are never read as Markdown."""

from aivax_app.channels.outgoing.styled_text import BOLD, Styled, joined, link, plain
from aivax_app.chat.clients.strings import Strings
from aivax_app.chat.leads import lead_forms
from aivax_app.core.rich_replies import Card, Cards, Form, FormField


def written(reply: Cards | Form, strings: Strings) -> Styled:
    if isinstance(reply, Cards):
        return joined([_card(card) for card in reply.cards], "\n\n")
    form = lead_forms.worded(reply, strings)
    lines = [strings["messenger_form"], *(_field(field, strings) for field in form.fields)]
    asking = joined([plain(form.title or "", (BOLD,)), *map(plain, lines)], "\n")
    consent = f"{strings['messenger_consent']}\n{form.consent}" if form.consent else ""
    return joined([asking, plain(consent)], "\n\n")


def _card(card: Card) -> Styled:
    lines = [card.text, *(f"{detail.label}: {detail.value}" for detail in card.details), card.price]
    address = link(plain(card.link_label or ""), card.url) if card.url else []
    return joined([plain(card.title, (BOLD,)), *(plain(line or "") for line in lines), address], "\n")


def _field(field: FormField, strings: Strings) -> str:
    optional = "" if field.required else f" {strings['form_optional']}"
    options = f": {' / '.join(field.options)}" if field.type == "Choice" else ""
    return f"• {field.label}{optional}{options}"
