"""The filter language, through the API."""

import json
import random
import unicodedata
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.knowledge import COLLECTIONS
from tests.support.servers.server import data

WORDS = [
    "Relatório",
    "RELATORIO ",
    "ação",
    "Acao",
    "Straße",
    "STRASSE",
    "50%_off",
    "it's",
    'a"b\\c',
    "Éτος",
    "7",
]
SCALARS = [*WORDS, 0, 1, 1.0, 7, -2.5, 1e3, 2**53 + 1, 2**53, True, False, None]
PATHS = [("plan",), ("Plan",), ("a.b",), ("a", "b"), ("2026",), ("file-path",)]
ORDERINGS = {"<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}
ABSENT = object()


def collection_with(server, documents):
    made = data(server.api.post(COLLECTIONS, json={"collectionName": "Filtered"}))["collectionId"]
    data(server.api.put(f"{COLLECTIONS}/{made}/documents", json=documents))
    return made


def browse(server, collection, filter, **fields):
    body = {"collections": [collection], "filter": filter, "limit": 128} | fields
    return server.api.post("/api/v2/query/browse", json=body)


def names(response):
    return [result["document"]["name"] for result in data(response)["results"]]


def plain(text):
    return "".join(c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))


def is_number(value):
    return type(value) in (int, float)


def same(stored, value):
    if isinstance(value, str):
        return isinstance(stored, str) and plain(stored).rstrip() == plain(value).rstrip()
    return is_number(stored) and stored == value if is_number(value) else stored is value


def holds(stored, operator, value):
    """The language's rules, written apart from the server's."""
    match operator:
        case "exists":
            return stored is not ABSENT
        case "=" | "!=":
            return same(stored, value) == (operator == "=")
        case "in":
            return any(same(stored, one) for one in value)
        case "has":
            return isinstance(stored, list) and any(same(one, value) for one in stored)
        case "contains" | "startswith" | "endswith":
            method = "__contains__" if operator == "contains" else operator
            return isinstance(stored, str) and getattr(plain(stored), method)(plain(value))
    return is_number(stored) and getattr((stored,), ORDERINGS[operator])((value,))


def random_document(dice, number):
    metadata = {}
    for *outer, key in dice.sample(PATHS, 4):
        value = dice.sample(SCALARS, 4) if dice.random() < 0.3 else dice.choice(SCALARS)
        metadata |= {outer[0]: {key: value}} if outer else {key: value}
    return {
        "name": f"{dice.choice(WORDS)}{number}",
        "contents": " ".join(dice.sample(WORDS, dice.randint(1, 3))),
        "reference": dice.choice([None, None, *WORDS]),
        "tags": dice.sample(WORDS, dice.randint(0, 3)),
        "metadata": metadata,
    }


def random_condition(dice):
    """Its text, and a function that judges a document."""
    field = dice.choice(["name", "content", "reference", "tags", "createdAt", *["metadata"] * 4])
    on_text = ["=", "!=", "in", "contains", "startswith", "endswith"]
    if field == "createdAt":
        operator, days = dice.choice(list(ORDERINGS)), dice.choice([-400, -2, 2, 40])
        moment = datetime.now(UTC) + timedelta(days=days)
        text = dice.choice(
            [f"now{days:+}d", f"now {days * 24:+}h", f'"{moment.date()}"', f'"{moment.isoformat()}"']
        )
        return f"createdAt {operator} {text}", lambda _: (days > 0) == ("<" in operator)
    if field == "tags":
        tags = dice.sample(WORDS, dice.randint(1, 3))
        text = f"tags in ({json.dumps(tags)[1:-1]})" if tags[1:] else f"TAGS HAS {json.dumps(tags[0])}"
        return text, lambda document: any(holds(document["tags"], "has", tag) for tag in tags)
    path = dice.choice(PATHS) if field == "metadata" else ()
    operator = dice.choice([*on_text, *ORDERINGS, "has", "has", "exists"] if path else on_text)
    choices = SCALARS if path else WORDS
    if operator in ORDERINGS:
        value = dice.choice(list(filter(is_number, SCALARS)))
    elif operator in on_text[3:]:
        word = dice.choice(WORDS[:-1])
        value = word[-3:] if operator == "endswith" else word[:4]
    else:
        value = dice.sample(choices, 3) if operator == "in" else dice.choice(choices)
    written = json.dumps(value, ensure_ascii=dice.random() < 0.5)
    written = {"in": f"({written[1:-1]})", "exists": ""}.get(operator, written)

    def judge(document):
        stored = document[field]
        for key in path:
            stored = stored.get(key, ABSENT) if isinstance(stored, dict) else ABSENT
        return holds(stored, operator, value)

    keys = "".join(f'."{key}"' if "." in key else f".{key}" for key in path)
    return f"{field}{keys} {operator} {written}", judge


def random_filter(dice, depth=2):
    """Alternatives of conjunctions with no parentheses between them, so that precedence is tested too."""

    def part():
        text, judge = (
            random_filter(dice, depth - 1) if depth and dice.random() < 0.2 else random_condition(dice)
        )
        text = f"({text})" if " or " in text or " AND " in text else text
        return (f"not {text}", lambda document: not judge(document)) if dice.random() < 0.3 else (text, judge)

    groups = [[part() for _ in range(dice.randint(1, 2))] for _ in range(dice.randint(1, 2))]
    text = " or ".join(" AND ".join(text for text, _ in group) for group in groups)
    return text, lambda document: any(all(judge(document) for _, judge in group) for group in groups)


def test_random_filters_agree_with_a_plain_evaluator(each_server):
    dice = random.Random(14)
    collection = collection_with(each_server, [random_document(dice, number) for number in range(40)])
    stored = [result["document"] for result in data(browse(each_server, collection, None))["results"]]
    telling = 0
    for _ in range(120):
        text, judge = random_filter(dice)
        expected = [document["name"] for document in stored if judge(document)]
        assert names(browse(each_server, collection, text)) == expected, text
        telling += 0 < len(expected) < len(stored)
    assert telling > 60


@pytest.fixture(scope="module")
def shelf(server):
    documents = [
        {"name": "Relatório", "contents": "Tags has it.", "tags": ["Finanças"], "metadata": {"year": 2026}},
        {"name": "menu", "contents": "Soup.", "metadata": {"year": "2026", "note": "{user.id} 🍲"}},
    ]
    return collection_with(server, documents)


@pytest.mark.parametrize(
    ("filter", "found"),
    [
        ("name = 'relatorio '", ["Relatório"]),
        ("metadata.year = 2026", ["Relatório"]),
        ("metadata.year in (2026, '2026')", ["Relatório", "menu"]),
        ("metadata.lang != 'en' and reference != 'x'", ["Relatório", "menu"]),
        (r'metadata.note = "{user.id} \ud83c\udf72"', ["menu"]),
        ("updatedAt > now-1mo and createdAt < now+1y and createdAt <= NOW", ["Relatório", "menu"]),
        (["metadata.year exists", "not tags has 'financas'"], ["menu"]),
        ("not " * 8 + "name = 'menu'", ["menu"]),
    ],
)
def test_examples(server, shelf, filter, found):
    assert names(browse(server, shelf, filter)) == found


@pytest.mark.parametrize(
    ("filter", "error"),
    [
        ("", "character 1: Expected a field"),
        ("author = 'a'", "character 1: There is no field author."),
        ("name == 'a'", "character 6: After name, expected one of: = != contains"),
        ("tags = 'a'", "character 6: After tags, expected one of: has in"),
        ("name = a", "character 8: Expected text in quotes."),
        ("name = 'a", "character 8: This quote is never closed."),
        (r"name = 'a\q'", "character 10: Unknown escape."),
        ("name = 'a' name", 'character 12: Expected "and", "or" or the end.'),
        ("(name = 'a'", "character 12: Expected a closing parenthesis."),
        ("name in 'a'", "character 9: Expected a list"),
        ("metadata = 1", "character 10: Expected a key"),
        ("metadata.a > '1'", "character 14: Expected a number"),
        ("metadata.a = 1e999", "character 14: Expected text in quotes, a number"),
        ("createdAt > '15/06/2025'", "character 13: Expected a date"),
        ("createdAt > now-3x", "character 13: Expected a date"),
        ("createdAt > now-9999y", "at most 1,000 years"),
        ("content contains 'ai'", "at least 3 characters"),
        ("name = {user.id}", "character 8: Only a gateway's filter"),
        ("not " * 9 + "name = 'a'", "character 33: Parentheses"),
        ("(" * 2000, "character 9: Parentheses"),
        (" or ".join(["name = 'a'"] * 33), "at most 32 conditions"),
        (f"metadata.a in ({'1,' * 100}1)", "at most 100 values"),
        (f"name = '{'a' * 257}'", "at most 256 characters"),
        (f"metadata{'.a' * 9} exists", "at most 8 keys"),
        (" " * 2049, "at most 2,048 characters"),
        (["name = 'a'", "oops"], "filter.1: Invalid filter at character 1"),
        (0, "filter"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_filter_is_refused_with_its_place_and_cause(server, shelf, filter, error):
    refusal = browse(server, shelf, filter)
    assert refusal.status_code == 400
    assert error in refusal.json()["error"]


def test_the_list_of_documents_takes_a_filter_or_plain_text(server, shelf):
    def listed(text):
        rows = data(server.api.get(f"{COLLECTIONS}/{shelf}/documents", params={"filter": text}))["items"]
        return [row["name"] for row in rows]

    assert listed("tags has 'financas'") == ["Relatório"]
    assert listed("men") == ["menu"]
