"""PDFs read as they look. Some are drawn here by their operators, and others are printed by Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from aivax_app.media.documents import Unreadable
from aivax_app.media.documents import pdf as reader
from aivax_app.media.documents.formats import parse
from tests.support.documents import pdf
from tests.support.pages.browser import launch

SAMPLES = Path(__file__).parent / "samples"
RETURNS = "Returns are accepted for thirty days after delivery if the item is unused and in its box."
WARRANTY = "The warranty lasts for two years and covers the motor but not the battery."


def pages(content):
    return [section.text for section in parse(content, "a.pdf").sections]


def rows(text):
    lines = (line for line in text.split("\n") if line.startswith("|") and "---" not in line)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def at(x, y, text, size=11):
    return b" BT /F1 %d Tf %d %d Td (%b) Tj ET " % (size, x, y, text.encode("cp1252"))


def grid(*table, top=700):
    cells = ((x, y, text) for y, row in enumerate(table) for x, text in enumerate(row) if text)
    return b"".join(at(60 + 170 * x, top - 14 * y, text) for x, y, text in cells)


@pytest.fixture(scope="module")
def printed():
    with sync_playwright() as playwright:
        browser = launch(playwright.chromium)
        page = browser.new_page()

        def print_out(html, **options):
            page.set_content(f"<meta charset=utf-8><body style='font: 14px DejaVu Sans'>{html}")
            margin = dict.fromkeys(("top", "right", "bottom", "left"), "15mm")
            return page.pdf(print_background=True, margin=margin, **options)

        yield print_out
        browser.close()


def test_an_empty_cell_keeps_its_place():
    [text] = pages((SAMPLES / "table-gaps.pdf").read_bytes())
    assert rows(text) == [
        ["Model", "Weight", "Price", "Deposit"],
        ["City bike", "14", "300", "50"],
        ["Cargo bike", "", "900", "200"],
        ["Kids bike", "8", "", "20"],
    ]


def test_columns_that_are_drawn_row_by_row_are_read_one_after_the_other():
    assert pages((SAMPLES / "columns-by-row.pdf").read_bytes()) == [f"{RETURNS}\n\n{WARRANTY}"]


def test_running_headers_and_page_numbers_are_left_out():
    reading = parse((SAMPLES / "running-header.pdf").read_bytes(), "a.pdf")
    assert [(section.page, section.text) for section in reading.sections[1:]] == [
        (2, "you tell us within ten days. The guarantee covers the frame."),
        (3, "Gift cards never expire."),
        (4, "Batteries must be stored dry."),
    ]
    assert reading.sections[0].text.startswith("Orders leave")
    assert reading.sections[0].text.endswith("provided that")


def test_what_only_looks_like_a_running_header_stays():
    prices = (10, 25, 70)
    sheets = (
        at(60, 780, f"Price {price}") + at(60, 600, "A bell") + at(60, 30, "All prices exclude VAT.")
        for price in prices
    )
    assert pages(pdf(*sheets)) == [f"Price {price}\n\nA bell\n\nAll prices exclude VAT." for price in prices]


MERGED = """<p>These are the prices for the year, which we review each spring with our carriers.<table>
<tr><th rowspan=2>Region<th rowspan=2>Town<th colspan=2>Standard<th colspan=2>Express
<tr><th>Net<th>Gross<th>Net<th>Gross
<tr><td rowspan=2>North<td>Alva<td>5<td>6<td>10<td>12
<tr><td>Brenn<td><td>7<td>11<td>13
<tr><td>Islands<td>Skerry<td>12<td>14<td><td>25</table><p>Ask us for more."""
WRAPPED = """<table width=520><tr><th>Service<th>What it covers<th>Price
<tr><td>Basic check<td>Brakes, gears and tyres are checked and set by a mechanic<td align=right>25.00
<tr><td>Full service with Express Pickup<td>Everything<td align=right>120.00
<tr><td>Wash<td><td align=right>9.50</table>"""
STYLES = {
    "boxed": "table {border-collapse: collapse} td, th {border: 1px solid; padding: 4px}",
    "double": "table, td, th {border: 1px solid; padding: 4px}",
    "lined": "table {border-collapse: collapse} td, th {border-bottom: 1px solid; padding: 6px 14px}"
    "th {text-align: left} td {vertical-align: top}",
    "striped": "td, th {padding: 6px 10px} th {background: navy; color: white}"
    "tr:nth-child(odd) {background: #eee}",
    "plain": "",
}


@pytest.mark.parametrize("style", STYLES)
def test_merged_and_wrapped_cells_stay_under_their_headings(printed, style):
    [merged] = pages(printed(f"<style>{STYLES[style]}</style>{MERGED}"))
    assert rows(merged) == [
        ["Region", "Town", "Standard Net", "Standard Gross", "Express Net", "Express Gross"],
        ["North", "Alva", "5", "6", "10", "12"],
        ["North", "Brenn", "", "7", "11", "13"],
        ["Islands", "Skerry", "12", "14", "", "25"],
    ]
    assert merged.endswith("|\n\nAsk us for more.")
    [wrapped] = pages(printed(f"<style>{STYLES[style]}</style>{WRAPPED}"))
    assert rows(wrapped) == [
        ["Service", "What it covers", "Price"],
        ["Basic check", "Brakes, gears and tyres are checked and set by a mechanic", "25.00"],
        ["Full service with Express Pickup", "Everything", "120.00"],
        ["Wash", "", "9.50"],
    ]


@pytest.mark.parametrize("group", ["thead", "tbody"])
def test_a_long_table_has_its_header_on_each_page(printed, group):
    parts = [[f"SP-{1000 + n}", f"Spoke {n}", f"{3 * n}.50"] for n in range(90)]
    body = "".join(f"<tr><td>{code}<td>{name}<td align=right>{price}" for code, name, price in parts)
    html = f"<table cellpadding=4 width=100%><{group} align=left><tr><th>Code<th>Name<th>Price<tbody>{body}"
    found = pages(printed(html, display_header_footer=True))
    assert len(found) == 3
    assert all(text.startswith("| Code | Name | Price |") and text.endswith("|") for text in found)
    assert [row for text in found for row in rows(text)[1:]] == parts


def test_an_invoice_with_no_rules_between_its_rows_keeps_them_apart():
    table = [["Item", "Count", "Price"], ["Bell", "2", "9.00"], ["Pump", "", "15.00"], ["Lock", "1", "30.00"]]
    boxes = b"50 650 510 62 re 50 696 m 560 696 l 220 650 m 220 712 l 390 650 m 390 712 l S"
    assert rows(pages(pdf(boxes + grid(*table)))[0]) == table


def test_price_cards_keep_their_features_under_their_plans(printed):
    plans = [("Basic", 29, "One seat", "5 GB"), ("Team", 99, "Ten seats", "50 GB")]
    card = "<div style='flex: 1'><h3>{}</h3><p style='font-size: 26px'>$ {}</p><ul><li>{}<li>{}</ul></div>"
    [text] = pages(printed("<div style='display: flex'>" + "".join(card.format(*plan) for plan in plans)))
    assert text.count("| --- | --- |") == 1
    assert rows(text) == [["Basic", "Team"], ["$ 29", "$ 99"], ["One seat", "Ten seats"], ["5 GB", "50 GB"]]


def test_steps_whose_numbers_have_no_full_stop_are_not_a_table():
    content = pdf(grid(["1", "Open the app"], ["2", "Choose Returns"]) + at(290, 30, "- 1 -"))
    assert pages(content) == ["1. Open the app\n2. Choose Returns"]


def test_a_plain_header_may_be_centred_over_values_that_are_not():
    header = ["Shop", "Weekdays", "Sunday"]
    body = [
        ["Old town centre", "From nine to six", ""],
        ["At the beach", "From ten to six", "Closed all day"],
    ]
    body.append(["Airport arrivals", "Day and night", "From six to ten"])
    content = b"".join(at(75 + 170 * x, 714, text) for x, text in enumerate(header)) + grid(*body)
    assert rows(pages(pdf(content))[0]) == [header, *body]


def test_a_table_of_words_is_not_taken_for_columns():
    table = [["Case", "What we do"], ["Item is not as shown", "Refund the whole price"]]
    table += [["Parcel is lost on the way", "Send another at once"], ["Size is wrong", "Swap it for free"]]
    assert rows(pages(pdf(grid(*table)))[0]) == table


def test_columns_keep_their_order_around_headings_and_tables(printed):
    table = "<table cellpadding=5><tr><th>Item<th>Days<tr><td>Bike<td>30</table>"
    returns, warranty = " ".join([RETURNS] * 3), " ".join([WARRANTY] * 5)
    [text] = pages(
        printed(
            f"<h1>Terms</h1><div style='columns: 2'><p>{returns}</p>{table}"
            f"<h2>Warranty</h2><p>{warranty}</div>"
            f"<p>{RETURNS}<div style='columns: 3; text-align: justify'>{warranty}</div>"
        )
    )
    table = "| Item | Days | | --- | --- | | Bike | 30 |"
    assert " ".join(text.split()) == f"## Terms {returns} {table} ## Warranty {warranty} {RETURNS} {warranty}"


def test_struck_raised_linked_and_numbered_text_says_so(printed):
    [text] = pages(
        printed(
            "<p>Now <s>499.00</s> 399.00 EUR, or $9<sup>99</sup> for 2 m<sup>2</sup> "
            "of <u>fine</u> H<sub>2</sub>O."
            "<ol start=3><li>Open <a href='https://shop.example/returns'>the form</a>."
            "<li>print it<li>Post it</ol>"
        )
    )
    assert list(filter(None, text.split("\n"))) == [
        "Now ~~499.00~~ 399.00 EUR, or $9⁹⁹ for 2 m² of fine H₂O.",
        "3. Open [the form](https://shop.example/returns).",
        "4. print it",
        "5. Post it",
    ]


@pytest.mark.parametrize(
    "hidden",
    [
        b"1 g" + at(60, 600, "Old price"),
        b"3 Tr" + at(60, 600, "Old price"),
        at(60, 600, "Old price") + b"1 g 50 590 200 30 re f",
        b"50 590 200 30 re f" + at(60, 600, "Old price"),
        at(700, 600, "Old price"),
    ],
    ids=["white", "unpainted", "covered", "black on black", "off the page"],
)
def test_hidden_text_is_left_out_and_named(hidden):
    reading = parse(
        pdf(b"q 50 690 200 30 re f 1 g" + at(60, 700, "White on black") + b"Q " + hidden), "a.pdf"
    )
    assert reading.text == "[Page 1]\nWhite on black"
    assert reading.problems == ["Page 1 is read without some text that is hidden."]


def test_the_text_layer_of_a_scan_is_read():
    scan = b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \xf0 EI Q 3 Tr"
    assert pages(pdf(scan + at(40, 700, RETURNS))) == [RETURNS]


def test_a_page_that_lies_on_its_side_is_read_upright():
    table = [["Item", "Count", "Price"], ["Bell", "", "9.00"], ["Pump", "3", "15.00"]]
    assert rows(pages(pdf(b"0 1 -1 0 600 0 cm" + grid(*table, top=500)))[0]) == table


def test_arabic_is_in_reading_order(printed):
    lines = [
        "السلام عليكم، لا يمكن الإرجاع بعد 30 يوما من الاستلام.",
        "سعر Heron X2 هو 1,250.50 دولار (شامل الضريبة) وخصم 15%.",
    ]
    table = [["المنتج", "الوزن", "السعر"], ["دراجة", "", "900"], ["سلة الأطفال", "8", "20"]]
    cells = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in table)
    english = "The word سلام عليكم means peace."
    [text] = pages(
        printed(f"<div dir=rtl>{'<br>'.join(lines)}<table cellpadding=12>{cells}</table></div><p>{english}")
    )
    assert (text.split("\n")[:2], rows(text), text.split("\n")[-1]) == (lines, table, english)


@pytest.mark.parametrize("lam_alef", ["لا", "\ufefc"], ids=["letters", "presentation form"])
def test_an_arabic_ligature_keeps_the_order_of_its_letters(lam_alef):
    letters = {"a": "ا", "l": "ل", "s": "س", "m": "م", "x": lam_alef, "f": "في"}
    assert pages(pdf("mxsla f", letters=letters)) == ["في السلام"]


def test_a_font_whose_letters_are_not_known_is_named():
    with pytest.raises(Unreadable, match="fonts whose letters cannot be read"):
        parse(pdf("abba", letters={"a": "\ue001", "b": "\ue002"}), "a.pdf")


def test_a_junk_title_gives_way_to_the_files_name():
    assert parse(pdf("Hello", title="\\(anonymous\\)"), "Price list.pdf").title == "Price list"


def test_pages_that_there_is_no_time_to_lay_out_are_still_read(monkeypatch):
    monkeypatch.setattr(reader, "SECONDS", -1)
    reading = parse(pdf("One", "Two"), "a.pdf")
    assert [section.text for section in reading.sections] == ["One", "Two"]
    assert reading.problems[0].startswith("Pages 1, 2 are read without finding columns and tables")


@pytest.mark.parametrize(
    ("places", "regions"),
    [
        ((1, 4), "NNNSSS"),
        ((1, 3.5, 6), "NNNSSWWW"),
        ((0, 1.5, 5), "NSSWWWWW"),
        ((0, 3), "N  S  "),
        ((0, 2), "N S "),
    ],
)
def test_a_label_covers_the_rows_that_it_is_centred_beside(places, regions):
    cells = [(-1, 60, "Region"), (-1, 200, "Town"), (-1, 340, "Price")]
    cells += [(place, 60, name) for place, name in zip(places, ("North", "South", "West"), strict=False)]
    for row in range(len(regions)):
        cells += [(row, 200, f"Town {row}"), (row, 340, f"{row + 1}.50")]
    drawn = b"".join(at(x, 700 - 20 * row, text) for row, x, text in sorted(cells))
    assert "".join(row[0][:1] or " " for row in rows(pages(pdf(drawn))[0])[1:]) == regions
