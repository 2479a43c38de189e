import json

from hypothesis import given, settings
from hypothesis import strategies as st

from aivax_app.chat.clients.strings import strings_for
from aivax_app.chat.sessions.feed import Draft
from aivax_app.gateway.answer_parts import Reasoning, Text
from aivax_app.ui.chat import edits
from aivax_app.ui.chat.drafts import PageDraft
from aivax_app.ui.markdown import render_markdown
from aivax_app.ui.markdown_drafts import render_draft
from tests.support.pages.live_draft import LiveDraft, edited
from tests.support.pages.visitor import Visitor

texts = st.text('ab\n"\\🌿', max_size=20)
PIECES = [
    *[
        "Ferns ",
        "grow, ",
        "and ",
        "slow",
        " ",
        "  ",
        "\n",
        "\n\n",
        "\r\n",
        "🌿",
        "مرحبا ",
        "2 ",
        "**",
        "*",
        "_",
        "~~",
    ],
    *[
        "`",
        "```",
        "[",
        "]",
        "[1]",
        "(https://a.example)",
        "https://a.example/",
        "a@b.example",
        "<",
        ">",
        "&amp;",
    ],
    *["- ", "1. ", "# ", "    ", "===", "---", "| a | b |\n", "|---|---|\n", "\\", '"', "!", "<b>"],
]
writing = st.lists(st.sampled_from(PIECES[:4]) | st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
steps = st.tuples(st.sampled_from(["write"] * 12 + ["think", "take back", "reconnect"]), writing)


@given(texts, texts)
def test_edits_turn_any_text_into_any_other(old, new):
    assert edited(old, edits.between(old, new)) == new
    assert edited(old, edits.between_lines(old, new)) == new


def finish(coroutine):
    try:
        coroutine.send(None)
    except StopIteration:
        return
    raise AssertionError("A short draft needs no thread.")


@settings(max_examples=60)
@given(st.lists(steps, min_size=5, max_size=30))
def test_applying_the_updates_always_gives_the_whole_draft(story):
    page, text, thoughts = LiveDraft(), "", ""

    async def send(update):
        page.update(*json.loads(json.dumps(update)))

    sender = PageDraft(send, strings_for("en", ""), [])
    for action, words in story:
        if action == "think":
            thoughts += words
        elif action == "reconnect":
            sender = PageDraft(send, strings_for("en", ""), [])
        else:
            text = (text if action == "write" else text[: len(text) // 2]) + words
        finish(sender.show(Draft(text, thoughts, [], False, None, [Reasoning(thoughts), Text(text)])))
        whole = [{"kind": "reasoning", "text": thoughts}, {"kind": "text", "html": render_draft(text)}]
        assert (page.id, page.shown["parts"]) == (sender.id, whole), text
    (stored,) = sender.shortened([{"role": "assistant", "content": render_markdown(text)}])
    assert page.whole(stored["content"]) == render_markdown(text)


def test_a_page_is_sent_each_word_once_and_a_late_page_the_whole_draft(server, provider):
    session = server.chat(provider)
    gate = provider.hold("Maidenhair ferns like **deep sha", "de** and rain.")
    with Visitor(server, session) as early:
        early.wait_for(lambda: early.shown.get("change"))
        early.say("Which?")
        half = "<p>Maidenhair ferns like <strong>deep sha</strong></p>\n"
        early.wait_for(lambda: early.draft_html == half)
        with Visitor(server, session) as late:
            late.wait_for(lambda: late.draft_html == half)
            heard = len(early.heard)
            gate.release()
            for page in (early, late):
                page.wait_for(lambda page=page: len(page.html) == 2)
                assert page.html[1] == "<p>Maidenhair ferns like <strong>deep shade</strong> and rain.</p>\n"
        # The one copy is the answer's Markdown, for the host page's event.
        assert early.heard[heard:].count("Maidenhair") == 1
        provider.hold("Any ", "fern.").release()
        early.do("retry")
        early.wait_for(lambda: early.said == [("user", "Which?"), ("assistant", "Any fern.")])
        assert "Which?" not in early.heard[heard:]
