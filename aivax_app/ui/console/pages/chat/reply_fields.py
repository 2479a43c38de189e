"""A chat client's settings for buttons, cards, forms and leads."""

from aivax_app.ui.console.forms.fields import Area, Choice, Item, Lines, Rows, Text, Toggle, When

REPLIES: list[Item] = [
    Toggle(
        "clientParameters.allowQuickReplies",
        "Quick replies",
        "The assistant can offer buttons under an answer. A press sends the label.",
    ),
    Toggle(
        "clientParameters.allowCards",
        "Cards",
        "For products and orders, with a price and a link. Allow their pictures' sites under Access.",
    ),
    Toggle(
        "clientParameters.allowForms",
        "Forms",
        "The assistant can ask several things at once. The answers are checked, and sent as a message.",
    ),
    Text(
        "clientParameters.phoneRegion",
        "Country of phone numbers",
        "For all forms, as two letters such as US or BR. If empty, a number needs its country code.",
    ),
]

_LEAD = "clientParameters.leadForm"
_NEEDS = {"Required": "Required", "Optional": "Optional", "Off": "Not asked"}
_TYPES = {
    "Text": "Short text",
    "LongText": "Long text",
    "Choice": "One of a list",
    "Number": "Number",
    "Date": "Date",
    "Email": "Email",
    "Phone": "Phone",
}

LEADS: list[Item] = [
    Choice(
        f"{_LEAD}.beforeChat",
        "Ask before the chat",
        "Each visitor fills it in once. Messengers do not ask before the chat.",
        options={"Off": "No", "Optional": "Yes, and visitors may skip it", "Required": "Yes, always"},
    ),
    Toggle(
        f"{_LEAD}.whenAsked",
        "The assistant can ask for contact details",
        "Gives it a tool that shows the form. Say when to use it in the gateway's instructions.",
    ),
    Area(
        f"{_LEAD}.consentText",
        "Consent text",
        "Visitors tick it. It is kept with each lead, with the time.",
        placeholder="I agree to be contacted about my request.",
        blank="",
    ),
    Text(f"{_LEAD}.title", "Form title", half=True, placeholder="How can we reach you?"),
    Choice(f"{_LEAD}.name", "Visitor's name", half=True, options=_NEEDS),
    Choice(f"{_LEAD}.email", "Visitor's email", half=True, options=_NEEDS),
    Choice(f"{_LEAD}.phone", "Visitor's phone", half=True, options=_NEEDS),
    Rows(
        f"{_LEAD}.fields",
        "Your own fields",
        "Each becomes a column of the CSV file.",
        add="Add a field",
        new={"type": "Text"},
        items=[
            Text("label", "Field label", half=True, blank=""),
            Choice("type", "Kind of answer", half=True, options=_TYPES),
            When("type", "Choice", [Lines("options", "Options", "One a line.")]),
            Toggle("required", "Required"),
        ],
    ),
]
