"""Codes, word forms and follow-ups, on a small catalogue."""

import json
import re
from pathlib import Path

import pytest

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.server import data, eventually

ROWS = map(json.loads, (Path(__file__).parent / "samples/search.jsonl").read_text("utf-8").splitlines())
TEXTS = {row["docid"]: row["text"] for row in ROWS} | {
    "spaced": "Valve ZX 9041 B is brass.",
    "compact": "Gasket 5820017733 is cork.",
    "policy": "Our policy on running shoes.",
    "internet": "The internet is down.",
    "runway": "A runway show.",
    "cartoes": "Os cartões e as promoções.",
    "haus": "Das Haus ist alt.",
}
KAYAK = "Tell me about the Heron kayak"


@pytest.fixture(scope="module")
def catalogue(server):
    made = searchable_collection(server, [{"name": name, "contents": text} for name, text in TEXTS.items()])
    eventually(lambda: not data(server.api.get(f"{COLLECTIONS}/{made}"))["state"]["queuedDocuments"])
    return made


@pytest.fixture
def find(server, catalogue):
    def scores(terms, **options):
        query = {"collections": catalogue, "terms": terms} | options
        results = data(server.api.post("/api/v2/query", json=query))["results"]
        return {result["document"]["name"]: result["scores"]["final"] for result in results}

    return scores


def test_a_code_matches_however_it_is_spaced_and_only_in_order(find):
    spellings = {
        "n1": ["471 300 08 02", "4713000802", "471-300-08-02", "471.300.08.02", "Is 4713 000 802 in stock?"],
        "n2": ["471 300 02 08", "4713000208"],
        "ab1234": ["AB-1234", "ab 1234", "AB1234", "AB\u20111234", "pads for my ab 12 34"],
        "ab12345": ["AB 12345"],
        "k1": ["K417.0352", "K 417 0352"],
        "m2": ["12 QRTX045 70", "12qrtx04570"],
        "f1": ["MX RLF300 2"],
        "zh3": ["XK 2200的电池"],
        "spaced": ["ZX9041B", "zx-9041-b"],
        "compact": ["582 001 77 33"],
    }
    for name, typed in spellings.items():
        for terms in typed:
            assert [found for found, score in find(terms).items() if score > 0.9] == [name], terms
    assert max(find("471 300 99 99").values()) < 0.9


def test_words_match_by_their_stems_and_not_by_their_beginnings(find):
    wanted = {
        "policies": ["policy"],
        "runs": ["policy"],
        "international": [],
        "cartão": ["cartoes"],
        "promocao": ["cartoes"],
        "devoluções": ["pt"],
        "Welche Häuser?": ["haus"],
        "бесплатный": ["ru"],
    }
    assert {terms: list(find(terms, reranker="lexical")) for terms in wanted} == wanted


@pytest.fixture
def shown(server, provider, catalogue):
    def after(*questions, answer="Here you are.", **parameters):
        """The documents that the model is given for the last question, in order."""
        session = server.chat(provider, knowledgeCollections=[catalogue], **parameters)
        for question in questions:
            provider.say(answer)
            session.ask(question)
        return re.findall(r"\[\d+\] (\w+)\\n", json.dumps(provider.messages[-1]))

    return after


@pytest.mark.parametrize(
    ("questions", "first"),
    [
        ([KAYAK, "How much does it cost?"], "kayak"),
        (["Me fale do Heron", "Quanto custa?"], "kayak"),
        ([KAYAK, "Is it heavy?", "Thanks!", "And the price?"], "kayak"),
        ([KAYAK, "Do you sell the Summit tent?", "How much does it cost?"], "tent"),
        (["Do you have AB-1234?", "Which bikes does it fit?"], "ab1234"),
        (["Do you have AB-1234?", "Is it like AB-1243?"], "ab1243"),
        (["Do you have AB-1234?", "How much is insurance?"], "cost7"),
        ([KAYAK, "And the tent?"], "tent"),
    ],
)
def test_a_gateway_follows_the_subject_by_default(shown, questions, first):
    assert first in shown(*questions)
    assert shown(*questions, rerankerName="lexical")[0] == first


def test_the_subject_may_come_from_the_answer(shown):
    assert (
        shown("Any ideas?", "How much is it?", answer="Try the Heron kayak.", rerankerName="lexical")[0]
        == "kayak"
    )


def test_an_old_subject_is_let_go(shown):
    assert shown(KAYAK, "When do you open on Monday?") == ["hours"]
    assert shown(KAYAK, "Who founded your company?") == []
    assert "kayak" not in shown(KAYAK, "How much does it cost?", queryStrategy="Plain")
