"""The tools by which a model shows buttons, cards or a form. Each result carries the reply as data."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from aivax_app.chat.clients import origins
from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.core import rich_replies
from aivax_app.core.errors import InvalidInput
from aivax_app.core.rich_replies import Buttons, Cards, FieldType, Form, OptionalLabel, Questions
from aivax_app.core.wire import Wire, parse
from aivax_app.gateway.inference import Caller
from aivax_app.gateway.tools.builtin.definition import Arguments, string
from aivax_app.gateway.tools.tool import Output, ServerTool, ToolFailed
from aivax_app.store.columns import new_id

BUTTONS, CARDS, FORM = NAMES = ("show_buttons", "show_cards", "show_form")

_LABEL, _TEXT = string(rich_replies.MAX_LABEL_LENGTH), string(rich_replies.MAX_TEXT_LENGTH)
_SHOWN = "The user is shown this with your answer. Do not repeat it: finish with one short sentence."


def tools(parameters: ClientParameters) -> list[ServerTool]:
    offered = [_BUTTONS_TOOL] if parameters.allow_quick_replies else []
    if parameters.allow_cards:
        offered.append(_cards_tool(parameters.allowed_image_origins))
    return [*offered, _FORM_TOOL] if parameters.allow_forms else offered


def with_allowed_pictures(reply: Cards, image_origins: list[str]) -> Cards:
    cards = [
        card
        if origins.serves_image(image_origins, card.image_url or "")
        else card.model_copy(update={"image_url": None})
        for card in reply.cards
    ]
    return Cards(cards=cards)


def _tool(
    name: str, description: str, schema: dict[str, Any], show: Callable[[Arguments], Output]
) -> ServerTool:
    async def run(arguments: Arguments, _: Caller) -> Output:
        try:
            return show(arguments)
        except InvalidInput as error:
            raise ToolFailed(f"nothing was shown. {error.message}") from None

    return ServerTool(name, description, schema, run, "built-in", shown=True)


def _object(required: list[str], /, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _array(items: dict[str, Any], most: int, least: int = 0) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _show_buttons(arguments: Arguments) -> Output:
    return Output(_SHOWN, shown=parse(Buttons, arguments))


_BUTTONS_TOOL = _tool(
    BUTTONS,
    "Shows quick-reply buttons under your answer. Pressing one sends its label as the user's message. "
    "Use it when you ask a question that has a few short answers.",
    _object(["labels"], labels=_array(_LABEL, rich_replies.MAX_BUTTONS, 1)),
    _show_buttons,
)


def _show_cards(image_origins: list[str], arguments: Arguments) -> Output:
    asked = parse(Cards, arguments)
    shown = with_allowed_pictures(asked, image_origins)
    note = "" if shown == asked else " A picture was left out, since its site is not in allowedImageOrigins."
    return Output(_SHOWN + note, shown=shown)


def _cards_tool(image_origins: list[str]) -> ServerTool:
    card = _object(
        ["title"],
        title=_LABEL,
        text=_TEXT,
        price=_LABEL | {"description": "With its currency, such as $24.90."},
        details=_array(_object(["label", "value"], label=_LABEL, value=_TEXT), rich_replies.MAX_DETAILS),
        imageUrl={"type": "string"},
        url={"type": "string", "description": "The page that the card links to."},
        linkLabel=_LABEL,
    )
    return _tool(
        CARDS,
        "Shows products, orders or other items as cards. Write plain text, not Markdown. "
        "Use only prices and addresses that you were given.",
        _object(["cards"], cards=_array(card, rich_replies.MAX_CARDS, 1)),
        partial(_show_cards, image_origins),
    )


class _AskedForm(Wire):
    title: OptionalLabel = None
    fields: Questions


def _show_form(arguments: Arguments) -> Output:
    asked = parse(_AskedForm, arguments)
    form = Form(id=new_id(), title=asked.title, fields=[question.named() for question in asked.fields])
    return Output(f"{_SHOWN} Their answers will come as a message.", shown=form)


_FIELD = _object(
    ["label"],
    label=_LABEL,
    type={"type": "string", "enum": list(get_args(FieldType))},
    required={"type": "boolean"},
    options=_array(_LABEL, rich_replies.MAX_OPTIONS) | {"description": "For a Choice."},
)
_FORM_TOOL = _tool(
    FORM,
    "Shows a short form. Use it when you need several facts from the user at once. "
    "Never ask for a password or a card number.",
    _object(["fields"], title=_LABEL, fields=_array(_FIELD, rich_replies.MAX_FIELDS, 1)),
    _show_form,
)
