"""Each value of a CSV or XLSX file keeps the names that say what it is."""

import csv
from datetime import date, timedelta
from io import BytesIO, StringIO
from pathlib import Path

import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from aivax_app.knowledge.imports.import_content import convert_file
from aivax_app.media.documents import Unreadable
from tests.support.documents import saved, workbook, xlsx

SAMPLES = Path(__file__).parent / "samples/documents"
LAMP, DESK = "Item: Lamp; Colour: red; Price: 10", "Item: Desk; Colour: oak; Price: 100"


def imported(name, content=None):
    """Each document's lines after its heading, and the problems."""
    read = convert_file(content or (SAMPLES / name).read_bytes(), name)
    lines = (filter(None, document["contents"].split("\n")[1:]) for document in read.documents)
    return list(map("; ".join, lines)), read.problems


SAMPLE_ROWS = {
    "merged-down.xlsx": [
        "Region: North; City: Alby; Delivery days: 2",
        "Region: North; City: Brenn; Delivery days: 3",
        "Region: South; City: Corva; Delivery days: 5",
        "Region: South; City: Dunmo; Delivery days: 6",
    ],
    "two-row-header.xlsx": [
        "Plan: Basic; Monthly Net: 10; Monthly Gross: 12; Yearly Net: 100; Yearly Gross: 120",
        "Plan: Pro; Monthly Net: 20; Monthly Gross: 24; Yearly Net: 200; Yearly Gross: 240",
    ],
    "sheets.xlsx": ["Item: Lamp; Price: 10; Sheet: Retail", "Item: Lamp; Price: 7; Sheet: Wholesale"],
    "unit-format.xlsx": ["Item: Lamp; Colour: red; Weight: 2.5 kg; Rate: 0.33"],
    "two-cell-title.csv": [f"{row}; Valid until June | All prices in EUR" for row in (LAMP, DESK)],
    "two-tables.csv": [LAMP, DESK, "Service: Assembly; Hours: 2; Fee: 45"],
}


@pytest.mark.parametrize("name", SAMPLE_ROWS)
def test_a_sample_reads_as_it_looks(name):
    assert imported(name) == (SAMPLE_ROWS[name], [])


LAYOUTS = {
    "two rows of names": (
        "Plan,Monthly,,Yearly,\n,Net,Gross,Net,Gross\nBasic,10,12,100,120",
        SAMPLE_ROWS["two-row-header.xlsx"][:1],
    ),
    "units": ("Item,Weight,Price\n,kg,(EUR)\nLamp,2,10", ["Item: Lamp; Weight (kg): 2; Price (EUR): 10"]),
    "title on the header": ("Spring,In EUR,\nItem,Colour,Price\nLamp,red,10", [f"{LAMP}; Spring | In EUR"]),
    "empty corner": (
        ",Basic,Pro\nSupport,Email,Phone\nPrice,10,20",
        ["Support; Basic: Email; Pro: Phone", "Price; Basic: 10; Pro: 20"],
    ),
    "long names": (
        "Item,Price per unit with tax included\nLamp,10",
        ["Item: Lamp; Price per unit with tax included: 10"],
    ),
    "titled tables": (
        "Retail\nItem,Price\nLamp,10\n\nTrade\n\nItem,Price\nLamp,7",
        ["Item: Lamp; Price: 10; Retail", "Item: Lamp; Price: 7; Trade"],
    ),
    "side by side": (
        "Item,Price,,Service,Fee\nLamp,10,,Assembly,45\nDesk,100,,,",
        ["Item: Lamp; Price: 10", "Item: Desk; Price: 100", "Service: Assembly; Fee: 45"],
    ),
    "gaps in one table": (
        "Item,,Colour,Price\nLamp,,red,10\n\nSofa,,blue,on request\nDesk,,oak,100",
        [LAMP, "Item: Sofa; Colour: blue; Price: on request", DESK],
    ),
    "no gap between tables": (
        "Item,Colour,Price\nLamp,red,10\nDesk,oak,100\nService,Hours,Fee\nAssembly,2,45",
        SAMPLE_ROWS["two-tables.csv"],
    ),
    "a title as wide as the table": (
        "Price list,Spring\nItem,Price\nLamp,10",
        ["Item: Lamp; Price: 10; Price list | Spring"],
    ),
    "a repeated name over its group": (
        "Plan,Monthly,Monthly\nPlan,Net,Gross\nBasic,10,12",
        ["Plan: Basic; Monthly Net: 10; Monthly Gross: 12"],
    ),
    "units after a dash": ("Item,Speed\n-,rpm\nPump,900", ["Item: Pump; Speed (rpm): 900"]),
    "numbers as names": (",38,40\nBoot,90,95", ["Boot; 38: 90; 40: 95"]),
    "a footnote": ("Item,Colour,Price\nLamp,red,10\n\nPrices exclude VAT.", [f"{LAMP}; Prices exclude VAT."]),
    "a footnote between tables": (
        "Item,Colour,Price\nLamp,red,10\n\nPrices exclude VAT.\n\nService,Hours,Fee\nAssembly,2,45",
        [f"{LAMP}; Prices exclude VAT.", "Service: Assembly; Hours: 2; Fee: 45"],
    ),
    "words for numbers under one name": (
        "Item,Price,Price\nLamp,n/a,TBD\nDesk,1,2",
        ["Item: Lamp; Price: n/a; Price: TBD", "Item: Desk; Price: 1; Price: 2"],
    ),
    "groups": (
        "Item,Colour,Price\nLights,,\nLamp,red,10\nTables,,\nDesk,oak,100",
        [f"Lights; {LAMP}", f"Tables; {DESK}"],
    ),
    "an FAQ under a table": ("Item,Colour,Price\nLamp,red,10\n\nQuestion,Answer\nWhy?,So.", [LAMP, "So."]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_reads_the_same_in_both_formats(layout):
    text, rows = LAYOUTS[layout]
    cells = [[cell or None for cell in row] for row in csv.reader(StringIO(text))]
    assert imported("a.csv", text.encode()) == imported("a.xlsx", xlsx(Sheet1=cells)) == (rows, [])


def test_a_header_that_could_be_data_is_named():
    assert imported("a.csv", b"Item,Price\nLamp,10\n\nJob,Charge\nAssembly,45") == (
        ["Item: Lamp; Price: 10", "Job: Assembly; Charge: 45"],
        ["Row 4 was taken as the header of another table."],
    )


def test_a_bold_row_heads_a_table_of_words():
    book = workbook(Sheet1=[["Shop", "Owner"], ["Rio", "Ana"], [], ["Feast", "Doors"], ["Easter", "Shut"]])
    for place in ("A1", "B1", "A4", "B4"):
        book["Sheet1"][place].font = Font(bold=True)
    assert imported("a.xlsx", saved(book))[0] == ["Shop: Rio; Owner: Ana", "Feast: Easter; Doors: Shut"]


@pytest.mark.parametrize(
    ("text", "last", "problem"),
    [
        (b"Region,City,Days\nNorth,Alby,2\n,Brenn,3", "City: Brenn; Days: 3", "Row 3 has no Region."),
        (b"Lamp,red,10\nDesk,oak,100", "oak; 100", "Row 1 was taken as data"),
    ],
)
def test_a_missing_name_is_not_guessed(text, last, problem):
    rows, [named] = imported("a.csv", text)
    assert rows[-1] == last
    assert named.startswith(problem)


@pytest.mark.parametrize(
    "content", [b"Item,Colour,Price\n", b"Question,Answer\n", xlsx(A=[["Item", "Price"]])], ids=range(3)
)
def test_a_header_alone_is_empty(content):
    with pytest.raises(Unreadable, match="1 names the columns, and has no rows under it") as refusal:
        convert_file(content, "a.csv")
    assert refusal.value.code == "empty"


def test_a_formula_with_no_saved_result_is_named():
    rows, [problem] = imported("formula-nocache.xlsx")
    assert rows == ["Item: Lamp; Net: 10", "Item: Desk; Net: 100"]
    assert "no saved result were left out: C2, C3." in problem


@pytest.mark.parametrize(("result", "row"), [(0, "Item: Lamp"), (12, "Item: Lamp; Gross: 12")])
def test_a_result_is_read_unless_it_is_the_zero_that_a_library_saves(result, row):
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Item", "Lamp"])
        sheet.write(0, 1, "Gross")
        sheet.write_formula(1, 1, "=10*1.2", None, result)
    rows, problems = imported("a.xlsx", file.getvalue())
    assert (rows, any("B2" in problem for problem in problems)) == ([row], not result)


def test_numbers_read_as_their_format_shows_them():
    shown = [
        (1234.5, "[$R$-416] #,##0.00", "R$ 1,234.50"),
        (5, "R$ 0.00", "R$ 5.00"),
        (-5, '"$"#,##0_);("$"#,##0)', "($5)"),
        (0, '0;-0;"Free"', "Free"),
        (1310100, "00000-000", "01310-100"),
        (timedelta(hours=36), "[h]:mm:ss", "36:00:00"),
        (date(2026, 2, 1), "mm-dd-yy", "2026-02-01"),
        (date(2026, 2, 1), "mmm-yy", "2026-02"),
    ]
    book = workbook(Sheet1=[["Item", "Value"], *(["A", value] for value, _, _ in shown)])
    for row, (_, pattern, _) in enumerate(shown, 2):
        book["Sheet1"].cell(row, 2).number_format = pattern
    assert imported("a.xlsx", saved(book))[0] == [f"Item: A; Value: {text}" for _, _, text in shown]


def test_styles_links_bands_and_hidden_cells():
    cents = CellRichText("$9", TextBlock(InlineFont(vertAlign="superscript"), "95"))
    book = workbook(
        Sheet1=[
            ["Item", "Was", "Now", "Cost", "Manual"],
            ["Lighting"],
            ["Lamp", 12, cents, 4, "download"],
            ["Draft", 1, 1],
            ["Bulb", "Free", None, None, "#N/A"],
        ]
    )
    sheet = book["Sheet1"]
    sheet["B3"].font = Font(strike=True)
    sheet["E3"].hyperlink = "https://shop.example/a.pdf"
    sheet.column_dimensions["D"].hidden = sheet.row_dimensions[4].hidden = True
    sheet.merge_cells("A2:E2")
    sheet.merge_cells("B5:C5")
    assert imported("a.xlsx", saved(book)) == (
        [
            "Lighting; Item: Lamp; Was: ~~12~~; Now: $9^95; Manual: [download](https://shop.example/a.pdf)",
            "Lighting; Item: Bulb; Was: Free; Now: Free",
        ],
        [
            "Sheet Sheet1: Cells with an error were left out: E5.",
            "Sheet Sheet1: Hidden rows were left out: 4.",
            "Sheet Sheet1: Hidden columns were left out: D.",
        ],
    )


def test_a_row_keeps_each_level_of_its_group():
    lines = ["Item Price", "Retail", "Bikes", "City 10", "Boats", "Heron 20", "Trade", "Bikes", "City 7"]
    book = xlsxwriter.Workbook(file := BytesIO())
    sheet = book.add_worksheet()
    for number, line in enumerate(lines):
        if " " in line:
            sheet.write_row(number, 0, line.split())
        else:
            sheet.merge_range(number, 0, number, 1, line)
    book.close()
    assert imported("a.xlsx", file.getvalue())[0] == [
        "Retail › Bikes; Item: City; Price: 10",
        "Retail › Boats; Item: Heron; Price: 20",
        "Trade › Bikes; Item: City; Price: 7",
    ]


def test_quantities_may_head_the_columns():
    assert imported("a.csv", b"Product,100,500\nCards,30,90\nFlyers,50,120") == (
        ["Product: Cards; 100: 30; 500: 90", "Product: Flyers; 100: 50; 500: 120"],
        [],
    )
