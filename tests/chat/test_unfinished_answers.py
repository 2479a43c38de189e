from tests.support.far_ends.provider import chunk, ending, stream, words


def test_a_runaway_answer_is_not_sent_again_in_later_turns(server, provider):
    provider.then(stream([chunk(content="again " * 100_000)] * 8))
    session = server.chat(provider)
    assert session.send("Hi").status_code == 502
    session.ask("And now?")
    assert [len(message["content"]) for message in provider.messages] == [2, 8001, 8]
    assert len(session.history()[1][1]) == 100_001


def test_an_answer_cut_by_the_limit_says_so(server, provider):
    provider.then(stream([*words("It is"), *ending("length")]))
    session = server.chat(provider)
    assert session.ask("Hi")["cutBy"] == "length"
    assert "cutBy" not in session.ask("Again")
