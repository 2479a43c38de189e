"""HTML, Markdown, Word and PowerPoint files say what their reader sees."""

import asyncio
from pathlib import Path

import pytest
from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import RGBColor

from aivax_app.knowledge.imports.import_content import convert_file
from aivax_app.knowledge.index.passages import split
from aivax_app.media import documents, file_types
from aivax_app.media.documents.formats import parse
from tests.support.documents import deck, saved

SAMPLES = Path(__file__).parent / "samples/documents"


def imported(name, content=None):
    [document] = convert_file(content or (SAMPLES / name).read_bytes(), name).documents
    return document["contents"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("strike-sup.html", "Price: ~~499.00~~ 399.00 EUR\n\nDelivery: $9^99"),
        ("textbox.docx", "Before the box.\n\nAnchor text.\n\nHotline open until 8 pm."),
        ("strict.docx", "Returns take thirty days."),
        (
            "merged-table.docx",
            "| Region | City | Standard | Express |\n|---|---|---|---|\n| North | Alby | 4 | 9 |\n"
            "| North | Brenn | 5 | 11 |\n| Islands | Islands | 12 | 25 |",
        ),
        (
            "steps-link.html",
            "1. Unplug it.\n2. Hold the button.\n\n"
            "Repeat step 2, use the [repair form](https://shop.example/repair) or "
            "[write to us](mailto:help@shop.example).\n\n"
            "| Model | Manual |\n|---|---|\n| R1 | [download](https://shop.example/r1.pdf) |",
        ),
    ],
    ids=lambda value: value[:17],
)
def test_a_sample_reads_as_it_looks(name, text):
    assert imported(name) == text


def test_each_question_that_folds_stands_alone():
    pieces = split(None, imported("accordion-hidden.html"))
    assert [(piece.heading, piece.content.split("\n")[-1]) for piece in pieces[1:]] == [
        ("Is assembly included?", "Assembly costs 45 euros."),
        ("Do you rent bikes?", "Rentals start at 12 euros a day."),
        ("Is there parking?", "Behind the shop."),
        ("Do you sell helmets?", "In all sizes."),
    ]


def test_a_row_far_down_a_table_has_the_header():
    [found] = (
        piece.content for piece in split(None, imported("long-table.md")) if "SP-1090" in piece.content
    )
    assert found.startswith("| Code | Name | Retail | Trade | Stock |\n|---|---|---|---|---|\n| SP-")


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('<span style="text-decoration: line-through">9</span> 7', "~~9~~ 7"),
        ('Now<span style="display:none"> 9</span><span hidden> 8</span><!-- 6 --> 7', "Now 7"),
        ("4 m<sup>2</sup> on the 1<sup>st</sup> for <sup>$</sup>9", "4 m^2 on the 1st for $9"),
        (
            "<table><caption>Plans</caption><tr><th rowspan=2>Plan<th colspan=2>Monthly<tr><th>Net<th>Gross"
            "<tr><td><td>EUR<td>EUR<tr><td>Basic<td><td>12<tr><td>A|B<td colspan=2>Free</table>",
            "Plans\n| Plan | Monthly Net (EUR) | Monthly Gross (EUR) |\n|---|---|---|\n"
            "| Basic |  | 12 |\n| A\\|B | Free | Free |",
        ),
        (
            "<table><tr><td>Day<td>Price<tr><td colspan=9>Adults<tr><td>Monday<td>9"
            "<tr><td colspan=2>Children<tr><td>Monday<td><img alt=Free src=a.png></table>",
            "Adults\n| Day | Price |\n|---|---|\n| Monday | 9 |\n\n"
            "Children\n| Day | Price |\n|---|---|\n| Monday | Free |",
        ),
        (
            "<table><tr><th>Colour<td>Red<tr><th>Size<td>M</table>",
            "|  |  |\n|---|---|\n| Colour | Red |\n| Size | M |",
        ),
    ],
    ids=["struck", "hidden", "raised", "spans", "bands", "no header"],
)
def test_html_reads_the_same_in_a_page_and_in_markdown(name, source, text):
    assert imported(name, source.encode()) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "<style>.a{text-decoration:line-through}.b{display:none}</style><i class=a>9</i> 7<p class=b>8",
            "~~9~~ 7",
        ),
        ('<p class="hidden md:block">Wide<p class="d-none">Sold out', "Wide"),
        ("<ol start=3><li>Go<ol type=a><li>Left</ol><li value=7>Stop</ol>", "3. Go\n   a. Left\n7. Stop"),
        ("<details><summary>Why?</summary>So.</details><p>Call us.", "## Why?\n\nSo.\n\n## a\n\nCall us."),
        ("<table><tr><td><h2>Hours</h2>Nine<td><p>Ten</table>", "## Hours\n\nNine\n\nTen"),
        ("<font>" * 500 + "Deep_down *", "Deep_down *"),
        (
            "<style>.price .a{text-decoration:line-through}#b,span.c{display:none}</style>"
            "<p class=price><i class=a>9</i> 7<p id=b>8<p class='a c'>6",
            "~~9~~ 7\n\n6",
        ),
        (
            "<style>.a.on{display:block}.a,.b,.c{display:none}.row.open .b{display:block}"
            "@media(min-width:9em){.c{display:block}}</style>"
            "<p class='a on'>On<p class=a>Off<div class=row><p class=b>Folded</div><p class=c>Wide",
            "On\n\nFolded\n\nWide",
        ),
        (
            "<style>section{display:none}section.active{display:block}</style>"
            "<section class=active>One</section><section>Two</section>",
            "One\n\nTwo",
        ),
        (
            "<style>.faq li p{display:none}</style><ul class=faq><li>Returns<p>30 days",
            "- Returns\n\n  30 days",
        ),
        ("<style>#app{visibility:hidden}</style><div id=app><p>All of it</div>", "All of it"),
        ('<p>A<p style="color:#fff;background:#fff">B<p style="position:absolute;left:-9999px">C', "A"),
        (
            '12<span class=cents>99</span> 9<i style="vertical-align:top">95</i> 7<sub>50</sub>',
            "12^99 9^95 7₅₀",
        ),
        ('<a href="https://a.example"><img alt=Manual></a>', "[Manual](https://a.example)"),
        (
            "<table><tr><td>Size<td>10<td>20<tr><td>Price<td>1<br>200<td>9</table>",
            "| Size | 10 | 20 |\n|---|---|---|\n| Price | 1; 200 | 9 |",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_page_reads_as_it_looks(source, text):
    assert imported("a.html", source.encode()) == text


def test_links_are_whole_and_lead_somewhere():
    page = b'<a href="../a b">One</a> <a href="#top">Two</a> <a href="javascript:go()">Three</a>'
    assert parse(page, "a.html", url="https://shop.example/help/a").text == (
        "[One](https://shop.example/a%20b) Two Three"
    )


def test_markdown_steps_are_numbered_and_references_resolved_outside_code():
    code = "`<s>a</s>`\n\n```\n1. <!-- [form] -->\n```\n\n[form]: https://shop.example/f"
    assert imported("a.md", f"1. Go\n1. Send the [form].\n\n{code}".encode()) == (
        f"1. Go\n2. Send the [form](https://shop.example/f).\n\n{code}"
    )


def test_a_markdown_table_gets_one_header_and_loses_its_comments():
    source = "[//]: # (cost 4)\n\n|Plan|Monthly||\n|-|-|-|\n||Net|Gross|\n|Basic|10|12|"
    assert imported("a.md", source.encode()) == (
        "| Plan | Monthly Net | Monthly Gross |\n|---|---|---|\n| Basic | 10 | 12 |"
    )


def test_word_marks_struck_and_raised_text_drops_hidden_text_and_counts_steps():
    document = Document()
    document.styles.add_style("Internal", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    price = document.add_paragraph()
    price.add_run("12").font.strike = True
    price.add_run(" $9")
    for digit in "95":
        price.add_run(digit).font.superscript = True
    price.add_run(" cost 4").font.hidden = True
    price.add_run(" margin 5", "Internal")
    price.add_run(" floor 6").font.color.rgb = RGBColor(255, 255, 255)
    for text, style in [("Unplug it.", "List Number"), ("Wait.", None), ("Hold it.", "List Number")]:
        document.add_paragraph(text, style)
    reading = parse(saved(document), "a.docx")
    assert reading.text == "~~12~~ $9^95\n\n1. Unplug it.\n\nWait.\n\n2. Hold it."
    assert reading.problems == ["Hidden text was left out."]


def test_slides_are_pages_and_what_the_audience_does_not_see_is_named(tmp_path):
    slides = deck(("Prices", "Now "), ("Draft", "Half price"), ("Delivery", ""))
    first, hidden, last = slides.slides
    for text, style in [("12", {"strike": "sngStrike"}), (" $9", {}), ("95", {"baseline": "30000"})]:
        run = first.placeholders[1].text_frame.paragraphs[0].add_run()
        run.text = text
        run.font._element.attrib.update(style)
    first.notes_slide.notes_text_frame.text = "We can go down to 5."
    first.shapes.add_textbox(-900, 0, 90, 90).text_frame.text = "Old price 15"
    hidden.element.set("show", "0")
    table = last.shapes.add_table(3, 2, 0, 0, 900, 900).table
    for at, text in enumerate(["Region", "City", "North", "Alby", "", "Brenn"]):
        table.cell(*divmod(at, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    slides.save(path := tmp_path / "upload")

    assert asyncio.run(file_types.sniff(path)).kind == "document"
    reading = asyncio.run(documents.read(path, "a.pptx"))
    assert (reading.title, reading.text_with_problems) == (
        "Prices",
        "[Hidden slides were left out: slide 2. Shapes that are hidden or off the slide were left out: "
        "slide 1. Speaker notes were left out: slide 1.]\n\n"
        "[Page 1]\n## Prices\n\n- Now ~~12~~ $9^95\n\n"
        "[Page 3]\n## Delivery\n\n| Region | City |\n|---|---|\n| North | Alby |\n| North | Brenn |",
    )


PAGES = {
    "touching numbers": (
        "<p><span class=before>499</span><span class=now>399</span>, 9<small>99</small>, <b>1</b>00",
        "499 399, 9^99, 100",
    ),
    "old prices": (
        "<p class=has-old-price><i class=oldPrice>7</i> <i class=card__old_price>6</i> "
        "<i class=price--compare>5</i> <i class='bold-price hover:line-through'>4</i>",
        "~~7~~ ~~6~~ ~~5~~ 4",
    ),
    "hidden cell under a merged one": (
        "<table><tr><th>Zone<th>Town<th>Fee<tr><td rowspan=2>North<td>Alby<td>1"
        "<tr><td style='display:none'>North<td>Brenn<td>2</table>",
        "| Zone | Town | Fee |\n|---|---|---|\n| North | Alby | 1 |\n| North | Brenn | 2 |",
    ),
    "plans under headings": (
        "<table><tr><td>Plan<td><h3>Basic</h3><td><h3>Pro</h3><tr><td>Fee<td><td>20</table>",
        "| Plan | Basic | Pro |\n|---|---|---|\n| Fee |  | 20 |",
    ),
    "second header": (
        "<table><tr><th>Item<th>Retail<tr><td>Lamp<td>10<tr><th>Item<th>Trade<tr><td>Lamp<td>7</table>",
        "| Item | Retail |\n|---|---|\n| Lamp | 10 |\n\n| Item | Trade |\n|---|---|\n| Lamp | 7 |",
    ),
    "bold row that is no header": (
        "<table><tr><th>Item<th>Fee<tr><td>Lamp<td>10<tr><th>Chair<th>Ask us<tr><td>Desk<td>5</table>",
        "| Item | Fee |\n|---|---|\n| Lamp | 10 |\n| Chair | Ask us |\n| Desk | 5 |",
    ),
    "groups in groups": (
        "<table><tr><th>Item<th>Fee<tr><td colspan=2>Trade<tr><td colspan=2>Bikes<tr><td>City<td>7"
        "<tr><td colspan=2>Boats<tr><td>Heron<td>9</table>",
        "Trade › Bikes\n| Item | Fee |\n|---|---|\n| City | 7 |\n\n"
        "Trade › Boats\n| Item | Fee |\n|---|---|\n| Heron | 9 |",
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_price_on_a_page_keeps_its_digits_and_its_labels(name):
    source, text = PAGES[name]
    assert imported("a.html", source.encode()) == text


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.html", "<h2>Use <a href='https://shop.example/f'>the form</a><a href=#x></a></h2><p>Sign it."),
        ("a.md", "## Use [the form](https://shop.example/f)\n\nSign it."),
    ],
)
def test_a_link_in_a_heading_keeps_its_address(name, source):
    assert (
        imported(name, source.encode()) == "## Use the form\n\n[the form](https://shop.example/f)\n\nSign it."
    )


def test_a_price_list_in_word_keeps_its_headers_and_its_numbers_apart():
    document = Document()
    table = document.add_table(0, 2)
    for line in ("Item Retail", "Lamp 10", "Item Trade", "Lamp 7"):
        for cell, text in zip(table.add_row().cells, line.split(), strict=True):
            cell.text = text
    for cell in table.rows[0].cells:
        cell.paragraphs[0].style = "Heading 2"
    document.add_paragraph("Bulb\t1\t200")
    assert imported("a.docx", saved(document)) == (
        "| Item | Retail |\n|---|---|\n| Lamp | 10 |\n\n| Item | Trade |\n|---|---|\n| Lamp | 7 |\n\n"
        "Bulb 1; 200"
    )
