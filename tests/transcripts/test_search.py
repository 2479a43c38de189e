from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from aivax_app.transcripts import filters, snippets
from aivax_app.transcripts.search_index import words_of


def test_a_snippet_marks_words_as_they_were_written():
    texts = ["Um pedido", "bla " * 20 + "o PEDIDO não\nchegou, " + "bla " * 60]
    pieces = snippets.of(texts, words_of("nao pedido"))
    assert pieces[1::2] == ["PEDIDO", "não"]
    assert pieces[0].startswith("…bla")
    assert pieces[-1].endswith("…")
    assert snippets.of(["我想退款谢谢"], words_of("退款")) == ["我想", "退款", "谢谢"]
    assert snippets.of(["order 44712"], words_of("4471")) == []


@given(st.text(), st.text(max_size=5))
def test_a_snippet_is_a_piece_of_its_text(text, typed):
    whole = " ".join(f"{text} {typed} {text}".split())
    assert "".join(snippets.of([whole], words_of(typed))).strip("…") in whole


def test_a_day_is_the_readers_even_when_the_clocks_change():
    wanted = filters.from_query({"from": "2026-03-08", "to": "2026-03-08", "tz": "America/New_York"})
    assert wanted.since == datetime(2026, 3, 8, 5, tzinfo=UTC)
    assert wanted.until == datetime(2026, 3, 9, 4, tzinfo=UTC)
