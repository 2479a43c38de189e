from tests.support.approvals import CANCEL, SUMMARY, cancelling
from tests.support.far_ends.loopback import Reply
from tests.support.servers.databases import set_time
from tests.support.servers.server import eventually

QUESTION = f"Allow this action?\n\n{SUMMARY}\n\nReply yes or no. Any other message declines it."
CLOSED = "That request was already answered or has expired, so your reply changed nothing."


def ask(double, provider):
    provider.call(CANCEL)
    [question] = double.ask("Cancel it")
    return question


def test_a_typed_answer_decides_and_any_other_message_declines(messenger, provider, backend):
    messenger.connect(messenger.server, messenger.server.gateway(provider, **cancelling(backend)))
    numbered = "\n\n1. Allow\n2. Decline"
    assert ask(messenger, provider) == QUESTION + ("" if messenger.buttons else numbered)
    assert messenger.ask("yes, but the other one") == ["Echo: yes, but the other one"]
    assert messenger.ask("yes") == ["Echo: yes"]
    ask(messenger, provider)
    assert "the user declined" in messenger.ask("Não")[0]
    assert backend.requests == []
    ask(messenger, provider)
    assert messenger.ask("Sim!" if messenger.buttons else "1") == ["Echo: Cancelled."]
    assert len(backend.requests) == 1


def test_a_button_answers_only_its_own_question_and_only_once(server, telegram, provider, backend):
    telegram.connect(server, server.gateway(provider, **cancelling(backend)))
    ask(telegram, provider)
    old = telegram.buttons
    ask(telegram, provider)
    telegram.deliver(telegram.tap("Allow", old))
    assert (telegram.replies(), backend.requests) == ([CLOSED], [])
    for _ in range(2):
        telegram.deliver(telegram.tap("Allow"))
    assert (telegram.replies(), len(backend.requests)) == (["Echo: Cancelled."], 1)
    eventually(lambda: len(telegram.answered_taps) == len(telegram.cleared) == 3)


def test_a_yes_that_was_typed_before_the_question_is_no_approval(server, kapso, provider, backend):
    kapso.connect(server, server.gateway(provider, **cancelling(backend)))
    provider.call(CANCEL)
    kapso.refusals.append(lambda: kapso.say("yes") and {"messages": [{"id": "wamid.1"}]})
    assert (kapso.ask("Cancel it"), backend.requests) == (["Echo: yes"], [])


def test_the_user_is_told_what_the_model_may_leave_out(server, kapso, provider, backend):
    kapso.connect(server, server.gateway(provider, **cancelling(backend, Reply("", 504))))
    ask(kapso, provider)
    provider.say("All done!")
    kapso.deliver(kapso.tap("Allow"))
    unknown = "We could not confirm whether this was done. Please check before trying again."
    assert kapso.replies(2) == [f"Cancels an order.\n{unknown}", "All done!"]

    backend.on("/orders/*", "Cancelled.")
    ask(kapso, provider)
    provider.refuse()
    assert kapso.ask("نعم", 2)[0] == "Cancels an order.\nAllowed and done."

    ask(kapso, provider)
    set_time(server, "approval", "expires_at", -1)
    assert (kapso.ask("yes"), len(backend.requests)) == ([CLOSED], 2)
