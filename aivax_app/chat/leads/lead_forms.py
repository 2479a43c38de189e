"""The lead form that a chat client's settings describe."""

from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings, strings_for
from aivax_app.core.rich_replies import FieldType, Form, FormField

CONTACTS: dict[str, FieldType] = {"name": "Text", "email": "Email", "phone": "Phone"}


def current(parameters: ClientParameters, form_id: str = "lead") -> Form:
    own, strings = parameters.lead_form, strings_for(parameters.language_code, "")
    contacts = [
        FormField(name=name, label=strings[f"lead_{name}"], type=kind, required=need == "Required")
        for name, kind in CONTACTS.items()
        if (need := getattr(own, name)) != "Off"
    ]
    fields = [*contacts, *(question.named() for question in own.fields)]
    return Form(id=form_id, title=own.title, fields=fields, consent=own.consent_text)


def worded(form: Form, strings: Strings) -> Form:
    """Puts our own words of a lead form in the reader's language. Other forms have none."""
    if not form.consent:
        return form
    fields = [
        field.model_copy(update={"label": strings[f"lead_{field.name}"]}) if field.name in CONTACTS else field
        for field in form.fields
    ]
    return form.model_copy(update={"fields": fields, "title": form.title or strings["lead_title"]})
