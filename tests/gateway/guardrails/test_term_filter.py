"""Finding blocked terms in a stream of text."""

import random
import re
import unicodedata

import pytest

from aivax_app.gateway.guardrails.terms import MASK, TermFilter, Terms

TERMS = Terms(
    ["RivalMart", "Café Sol", "ace", "grow*", "*corp", "C++", "竞争对手", "Straße", "AT&T", "Lowe's"]
)


def streamed(finder, pieces):
    return "".join(map(finder.feed, pieces)) + finder.flush()


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Try RIVALMART, or rívalmárt's.", "Try #, or #'s."),
        ("Ri\u0301val\u200bMa\u00adrt ＲｉｖａｌＭａｒｔ 𝐑𝐢𝐯𝐚𝐥𝐌𝐚𝐫𝐭", "# # #"),
        ("Rival**Mart** and _RivalMart_ and see**RivalMart**", "#** and _#_ and see**#**"),
        ("Rival&#77;art, Caf&eacute;&nbsp;Sol, AT&amp;T & co", "#, #, # & co"),
        ("www.rivalmart.com RivalMart™ RivalMart24", "www.#.com #™ #24"),
        ("cafe  sol, CAFÉ-SOL, cafesol, café\nsol", "#, #, #, #"),
        ("A place for aces, a café, solo. Rival Mart", None),
        ("Growers regrow at Megacorp, not corporate", "#ers regrow at Mega#, not corporate"),
        ("C++17 or C, STRASSE", "#17 or C, #"),
        ("我们的竞争对手很多", "我们的#很多"),
        ("スーパーRivalMartや、近所でRivalMartが", "スーパー#や、近所で#が"),
        ("Lowe’s, Lowe´s, LOWES, lowes.com, not Lowe or lowest", "#, #, #, #.com, not Lowe or lowest"),
        (
            r'{"a": "Try:\nRivalMart\tCaf\u00e9 Sol", "b": "C:\rivalmart"}',
            r'{"a": "Try:\n#\t#", "b": "C:\#"}',
        ),
        ("?to=https%3A%2F%2Frivalmart.com&q=Cafe%20Sol", "?to=https%3A%2F%2F#.com&q=#"),
        (r"\ud83d\ude00 \u00 5%2 100%", None),
        ("RivalRivalMart Rival RivalMart", "RivalRivalMart Rival #"),
    ],
)
def test_a_term_is_found_however_it_is_spelt_and_cut(written, shown):
    expected = shown.replace("#", MASK) if shown else written
    cuts = [[written[:at], written[at:]] for at in range(len(written))]
    for pieces in [*cuts, written]:
        assert streamed(TermFilter(TERMS), pieces) == expected


def plain(text):
    return "".join(
        one for one in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(one)
    )


def test_any_chunking_stops_at_the_first_term_and_holds_back_only_what_may_begin_one():
    chance = random.Random(15)
    for _ in range(1500):
        terms = ["".join(chance.choices("abc", k=chance.randint(1, 4))) for _ in range(3)]
        text = "".join(chance.choices("abcABÁç  ,", k=chance.randint(0, 30)))
        first = re.search(rf"\b({'|'.join(terms)})\b", plain(text))
        finder, shown, read = TermFilter(Terms(terms), stops=True), "", 0
        while read < len(text) and not finder.found:
            size = chance.randint(1, 6)
            shown += finder.feed(text[read : read + size])
            read += size
            last_word = re.search(r"\w*\Z", plain(text[:read]))[0]
            held = last_word if any(term.startswith(last_word) for term in terms) else ""
            assert finder.found or len(shown) == len(text[:read]) - len(held), (terms, text)
        assert shown + finder.flush() == text[: first.start() if first else None], (terms, text)
        assert bool(finder.found) == bool(first)


def test_a_term_cannot_be_finished_by_the_next_step():
    first = TermFilter(TERMS, stops=True)
    assert streamed(first, ["Go to Café"]) == "Go to Café"
    second = first.following()
    assert (streamed(second, ["Sol now"]), second.found) == ("", ["Café Sol"])
