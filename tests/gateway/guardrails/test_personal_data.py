"""What `redact` recognises, and what it leaves alone."""

import pytest

from aivax_app.gateway.guardrails.personal_data import PLACEHOLDERS, removed


def cleaned(text, regions=("US", "BR")):
    return removed(text, PLACEHOLDERS, regions)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("Card", "4111111111111111"),
        ("Card", "4111 1111 1111 1111"),
        ("Card", "5555-5555-5555-4444"),
        ("Card", "4111\u00a01111\u00a01111\n1111"),
        ("Card", "3782 822463 10005"),
        ("Card", "41 11 11 11 11 11 11 11"),
        ("Card", "٤١١١ ١١١١ ١١١١ ١١١١"),
        ("Iban", "DE89 3704 0044 0532 0130 00"),
        ("Card", "４１１１－１１１１－１１１１－１１１１"),
        ("Card", "4111\u22121111\u30fc1111\u22121111"),
        ("Card", "2223 0031 2200 3222"),
        ("Iban", "DE89  3704  0044  0532  0130  00"),
        ("Cpf", "529\u00a0982\u00a0247\u00a025"),
        ("Cpf", "529-982-247-25"),
        ("Email", "ana＠example.com"),
        ("Email", "张三@例子.中国"),
        ("Iban", "gb82west12345698765432"),
        ("Iban", "BE68 5390 0754 7034"),
        ("Cpf", "529.982.247-25"),
        ("Cpf", "52998224725"),
        ("Email", "ana.o'neil+shop@mail.example.com.br"),
        ("Email", "josé@correio.example"),
        ("Phone", "+351 912 345 678"),
        ("Phone", "+55 11 91234-5678"),
        ("Phone", "(11) 91234-5678"),
        ("Phone", "(415) 555-2671"),
    ],
)
def test_a_value_is_replaced_by_its_kind(kind, value):
    once = cleaned(f"It is {value} and then more. Or {value}.")
    assert once == f"It is {PLACEHOLDERS[kind]} and then more. Or {PLACEHOLDERS[kind]}."
    assert cleaned(once) == once


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "DE89 3704 0044 0532 0130 01",
        "529.982.247-26 or 111.111.111-11",
        "Order 10482, on 2026-12-30 at 10:45, for $1,299.00",
        "At 1767066501008, in sizes 36 38 40 42 44 46 48 50 52 54 56",
        "It fits 2015 2016 2017 2018 2019 2020 2021 2022 2023 2024 2025 2026",
        "Follow @fernleaf, or buy 3@4.50",
    ],
)
def test_other_numbers_stay(text):
    assert cleaned(text) == text


def test_a_card_is_found_among_other_digits():
    text = "Order 77 4111 1111 1111 1111 12/29, card5555555555554444 4111111111111111"
    assert cleaned(text) == "Order 77 [card removed] 12/29, card[card removed] [card removed]"


def test_a_value_is_found_after_a_line_break_in_json():
    text = r'{"note": "Ana\nana@example.com\n415-555-2671\nDE89370400440532013000"}'
    assert cleaned(text) == r'{"note": "Ana\n[e-mail removed]\n[phone removed]\n[IBAN removed]"}'


def test_the_words_that_touch_an_address_stay():
    assert cleaned("请发到ana@example.com谢谢") == "请发到[e-mail removed]谢谢"
    assert cleaned("メールはana@example.jpです") == "メールは[e-mail removed]です"


def test_only_the_chosen_kinds_and_countries_are_removed():
    assert removed("ana@example.com 4111111111111111", ["Card"]) == "ana@example.com [card removed]"
    assert cleaned("912 345 678", ["PT"]) == "[phone removed]"
    assert cleaned("912 345 678 or +351912345678", []) == "912 345 678 or [phone removed]"


def test_a_pictures_name_is_no_address():
    assert cleaned("https://shop.example/fern@2x.png") == "https://shop.example/fern@2x.png"
