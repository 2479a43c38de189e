import pytest

from aivax_app.ui.console.pages.desk.inbox import Inbox
from aivax_app.ui.console.pages.transcripts.transcript import Transcript
from tests.support.pages.console import Screen
from tests.support.privacy import visitor_key
from tests.support.servers.server import data, sse_data

ALL = {"allowQuickReplies": True, "allowCards": True, "allowForms": True}
FIELDS = [
    {"label": "Order", "type": "Number", "required": True},
    {"label": "Reason", "type": "Choice", "options": ["Too small", "Damaged"]},
    {"label": "Mail", "type": "Email"},
    {"label": "Mobile", "type": "Phone"},
    {"label": "Day", "type": "Date"},
    {"label": "Note"},
]


@pytest.fixture
def session(server, provider):
    pictures = {"allowedImageOrigins": ["https://cdn.example"]}
    return server.session(server.client(server.gateway(provider), **ALL, **pictures, phoneRegion="br"))


@pytest.mark.parametrize(
    ("setting", "tool"),
    [("allowQuickReplies", "show_buttons"), ("allowCards", "show_cards"), ("allowForms", "show_form")],
)
def test_each_kind_has_its_own_switch(server, provider, setting, tool):
    result = server.session(server.client(server.gateway(provider), **{setting: True})).ask("Hi")
    assert [one["function"]["name"] for one in provider.calls[0]["tools"]] == [tool]
    assert "richReplies" not in result


def test_a_caller_gets_typed_replies_with_allowed_pictures_only(server, session, provider):
    mug = {"title": "<b>Mug</b>", "price": "$9", "imageUrl": "https://cdn.example/mug.png"}
    cap = {"title": "Cap", "imageUrl": "https://cdn.example.test/cap.png", "url": "https://shop.example/cap"}
    provider.call(("show_cards", {"cards": [mug, cap]}), ("show_buttons", {"labels": ["Yes", " Yes", "No"]}))
    provider.say("Want one?")
    result = sse_data(session.send("Gifts?", stream=True))[-1]["data"]
    blank = dict.fromkeys(["text", "price", "imageUrl", "url", "linkLabel"]) | {"details": []}
    assert result["richReplies"] == [
        {"kind": "cards", "cards": [blank | mug, blank | cap | {"imageUrl": None}]},
        {"kind": "buttons", "labels": ["Yes", "No"]},
    ]
    assert "allowedImageOrigins" in provider.messages[-2]["content"]
    history = data(server.http.get(session.path))["messages"]
    assert [one["richReply"] for one in history if one["role"] == "tool"] == result["richReplies"]

    pages = {Transcript: f"conversations/{session.log()['id']}", Inbox: f"inbox/{session.id}"}
    for state, path in pages.items():
        with Screen(server, state, f"/console/{path}") as page:
            assert "&lt;b&gt;Mug&lt;/b&gt;" in str(page.shown)
            assert '<li dir="auto">No</li>' in str(page.shown)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("show_cards", {"cards": [{"title": "Mug", "url": "javascript:alert(1)"}]}, "cards.0.url"),
        ("show_buttons", {"labels": [" "]}, "labels.0"),
        ("show_buttons", {"labels": list("123456789")}, "too long"),
        ("show_form", {"fields": [{"label": "Size", "type": "Choice"}]}, "at least one option"),
        ("show_form", {"fields": [{"label": "Size"}, {"label": "size"}]}, "a label of its own"),
    ],
)
def test_a_bad_reply_shows_nothing_and_the_model_is_told_why(session, provider, tool, arguments, cause):
    provider.call((tool, arguments))
    assert "richReplies" not in session.ask("Hi")
    assert cause in provider.messages[-1]["content"]


def test_a_caller_cannot_plant_a_reply(server, session):
    session.ask({"role": "user", "content": "Hi", "shown": {"kind": "buttons", "labels": ["Planted"]}})
    assert "Planted" not in server.http.get(session.path).text


@pytest.mark.parametrize(
    "call",
    [
        ("show_buttons", {"labels": ["Try RÍVALMART"]}),
        ("show_cards", {"cards": [{"title": "Mug", "details": [{"label": "At", "value": "rivalmart"}]}]}),
        ("show_form", {"fields": [{"label": "Shop", "type": "Choice", "options": ["RivalMart"]}]}),
    ],
)
def test_a_blocked_term_is_in_no_reply(server, provider, call):
    gateway = server.gateway(provider, guardrails={"blockedTerms": ["RivalMart"], "reply": "I cannot say."})
    provider.call(call)
    result = server.session(server.client(gateway, **ALL)).ask("Where else?")
    assert (result["completionText"], result.get("richReplies")) == ("I cannot say.", None)


def test_a_blocked_term_that_names_a_cards_field_stops_no_card(server, provider):
    gateway = server.gateway(provider, guardrails={"blockedTerms": ["title"]})
    provider.call(("show_cards", {"cards": [{"title": "Fern"}]}))
    provider.say("Here it is.")
    assert "Fern" in str(server.session(server.client(gateway, **ALL)).ask("Plants?")["richReplies"])


def test_a_forms_answers_are_checked_in_its_own_session(server, session, provider):
    provider.call(("show_form", {"title": "Return", "fields": FIELDS}))
    [form] = session.ask("I want to return it")["richReplies"]

    def answer(values, by=session, **headers):
        path = f"/chat/{visitor_key(by)}/forms/{form['id']}"
        return server.http.post(path, json={"values": values}, headers=headers)

    assert answer({"Order": "1"}, server.session(session.client_id)).status_code == 404
    wrong = {"Reason": "Other", "Mail": "ana@", "Mobile": "123", "Day": "2030-02-30", "Note": "x" * 255}
    assert [(one["field"], one["message"]) for one in answer(wrong | {"Extra": "1"}).json()["problems"]] == [
        ("Extra", "The form has no such field."),
        ("Order", "Fill in this field."),
        ("Reason", "Choose one of the options."),
        ("Mail", "Enter an email address, such as name@example.com."),
        ("Mobile", "Enter a phone number with its country code, such as +1 201 555 0123."),
        ("Day", "Enter a full date."),
        ("Note", "Use at most 254 characters."),
    ]
    refused = answer({"Order": "many"}, **{"accept-language": "pt"})
    assert refused.json() == {"problems": [{"field": "Order", "message": "Informe um número."}]}
    right = {"Order": "١٠٤٢", "Mobile": "(11) 96123-4567", "Day": "2030-02-28", "Note": "Two\nlines"}
    assert answer(right).json() == {
        "text": "Order: 1042\nMobile: +5511961234567\nDay: 2030-02-28\nNote: Two lines"
    }
