import asyncio
import csv
import os
import time
import zipfile
from io import BytesIO, StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.media import documents
from aivax_app.media.documents import Unreadable
from aivax_app.media.documents.formats import parse
from aivax_app.media.isolation import IsolationFailed, run_isolated
from tests.support.documents import docx, pdf, saved, workbook, xlsx

FAQ = [("Qual é o prazo?", "São 30 dias, sem custo."), ("Há garantia?", "Sim; de um ano.")]
CSV = 'Pergunta,Resposta\nQual é o prazo?,"São 30 dias, sem custo."\nHá garantia?,Sim; de um ano.\n'
SEMICOLONS = 'Qual é o prazo?;São 30 dias, sem custo.\r\n;\r\nHá garantia?;"Sim; de um ano."\r\n'


def pairs(reading):
    return [(section.heading, section.text) for section in reading.sections]


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.replace("\n", "\r").encode(),
        CSV.replace("dias", "di\0as").encode(),
        f"```csv\n{CSV}```\n".encode(),
        CSV.replace("Pergunta,Resposta", "Customer question,ANSWER").encode(),
        SEMICOLONS.encode("cp1252"),
        f"sep=;\r\nDúvidas, 2026;\r\n\r\nPergunta;Resposta\r\n{SEMICOLONS}".encode("cp1252"),
        xlsx(FAQ=[["Our FAQ"], [], [None, "Answer", "Question"], *([None, a, q] for q, a in FAQ)]),
        xlsx(Cover=[["Exported today"]], One=[FAQ[0]], Two=[("Q", "A"), FAQ[1]]),
    ],
    ids=lambda _: "",
)
def test_an_faq_reads_the_same_however_it_was_saved(content):
    reading = parse(content, "faq.csv")
    assert pairs(reading) == FAQ
    assert all("Cover" in problem for problem in reading.problems)


WORDS = st.text('abcé ,;"\n|', min_size=1, max_size=12).map(lambda text: " ".join(f"x{text}x".split(" ")))


@given(st.lists(WORDS, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_answers_survive_any_separator(answers, separator):
    file = StringIO()
    csv.writer(file, delimiter=separator).writerows([("Question", "Answer"), *(("Why?", a) for a in answers)])
    read = parse(file.getvalue().encode("utf-8-sig"), "faq.csv").sections
    assert [section.text.split() for section in read] == [answer.split() for answer in answers]


def test_bad_rows_are_named_and_the_rest_is_read():
    reading = parse(b'Question,Answer\nA?,"open\nB?,Yes\nC?,\nD?,Yes, we do\n', "faq.csv")
    assert pairs(reading) == [("B?", "Yes")]
    assert [problem[:16] for problem in reading.problems] == [
        "Row 2 opens a qu",
        "Row 4 has no ans",
        "Row 5 has more c",
    ]


def test_cells_read_as_shown_with_their_link():
    book = workbook(Prices=[["Product", "Discount", "Link"], ["Mug", 0.15, "See it"]])
    book["Prices"]["B2"].number_format = "0%"
    book["Prices"]["C2"].hyperlink = "https://example.com/mug"
    [row] = parse(saved(book), "prices.xlsx").sections
    assert (row.text, row.link, row.row) == ("Product: Mug\nDiscount: 15%", "https://example.com/mug", 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", docx((0, "Guia"), (1, "Trocas"), (2, "Prazo?"), "São 30 dias.")),
        ("a.md", "# Guia\r\n## Trocas\r\n### Prazo?\r\nSão 30 dias.".encode("utf-8-sig")),
        (
            "a.html",
            "<meta charset=windows-1252><nav>Menu</nav><h1>Guia</h1><h2>Trocas</h2><details><summary>Prazo?"
            "</summary>São <b>30</b>\n dias.</details><footer>Legal</footer>".encode("cp1252"),
        ),
    ],
    ids=["docx", "markdown", "html"],
)
def test_prose_keeps_its_headings(name, content):
    reading = parse(content, name)
    assert (reading.title, pairs(reading)) == ("Guia", [("Trocas › Prazo?", "São 30 dias.")])


def _unpacking_to(size):
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", "")
        archive.filelist[0].file_size = size
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.pdf", pdf(None), "scanned"),
        ("a.pdf", pdf("Secret", encrypted=True), "encrypted"),
        ("a.pdf", pdf("Cut")[:60], "damaged"),
        ("a.docx", docx("Cut")[:900], "damaged"),
        ("a.txt", b" \r\n", "empty"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "unsupported"),
        ("a.pdf", pdf(*["x"] * 2001), "too_large"),
        ("a.docx", _unpacking_to(200_000_001), "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(name, content, code):
    with pytest.raises(Unreadable) as refusal:
        parse(content, name)
    assert refusal.value.code == code


def test_readings_and_refusals_come_back_from_the_child(tmp_path):
    (tmp_path / "a").write_bytes(pdf("Returns are\nfree.", None, title="Guide"))
    reading = asyncio.run(documents.read(tmp_path / "a", "a.pdf"))
    assert (reading.title, reading.text) == ("Guide", "[Page 1]\nReturns are free.")
    assert reading.problems == ["Page 2 is scanned, with no text to read."]
    (tmp_path / "a").write_bytes(pdf(None))
    with pytest.raises(Unreadable, match="scanned"):
        asyncio.run(documents.read(tmp_path / "a", "a.pdf"))


@pytest.mark.parametrize(
    ("call", "seconds", "code"),
    [
        ((time.sleep, 60), 0.3, "too_slow"),
        ((bytearray, 2**31), 60, "out_of_memory"),
        ((os._exit, 3), 60, "crashed"),
    ],
)
def test_a_child_is_held_to_its_limits(call, seconds, code):
    with pytest.raises(IsolationFailed) as failure:
        asyncio.run(run_isolated(*call, seconds=seconds))
    assert failure.value.code == code


@pytest.mark.parametrize("junk", ["(anonymous)", "Untitled-1", "Microsoft Word - a.doc", "Document", "-"])
def test_a_junk_title_gives_way_to_the_name_of_the_file(junk):
    assert parse(pdf("Returns are free.", title=junk), "returns.pdf").title == "returns"
    assert parse(f"<title>{junk}</title><p>Free.".encode(), "returns.html").title == "returns"


@pytest.mark.parametrize("title", ["Anonymous payments", "Using Node.js", "Presentation 2026", "1984"])
def test_a_real_title_is_kept(title):
    assert parse(f"<title>{title}</title><p>Free.".encode(), "a.html").title == title
