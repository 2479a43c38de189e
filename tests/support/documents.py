"""Documents of each format, made in code."""

from io import BytesIO


def pdf(*pages, title="", encrypted=False, letters=None):
    """A page is its text, its drawing operators as bytes, or None for a scanned one.

    `letters` says what text each character of the font stands for.
    """
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", b"<</Title(%b)>>" % title.encode("latin-1")]
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding%b>>"
    objects.append(font % (b"/ToUnicode 5 0 R" if letters else b""))
    if letters:
        pairs = (f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}>" for code, text in letters.items())
        table = f"begincmap {len(letters)} beginbfchar {' '.join(pairs)} endbfchar endcmap".encode()
        objects.append(b"<</Length %d>>stream\n%b\nendstream" % (len(table), table))
    kids = []
    for text in pages:
        if text is None:
            drawn = b"600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI"
        elif isinstance(text, bytes):
            drawn = text
        else:
            lines = (b"<%b> Tj T*" % line.encode("cp1252").hex().encode() for line in text.split("\n"))
            drawn = b"BT /F1 11 Tf 14 TL 40 750 Td %b ET" % b" ".join(lines)
        objects.append(b"<</Length %d>>stream\n%b\nendstream" % (len(drawn), drawn))
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F1 4 0 R>>>>"
        objects.append(page + b"/Contents %d 0 R>>" % len(objects))
        kids.append(b"%d 0 R" % len(objects))
    objects[1] = b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(kids), b" ".join(kids))
    lock = b"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>" % (b"ab" * 32, b"cd" * 32)

    file, index = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    trailer = b"trailer<</Size %d/Root 1 0 R/Info 3 0 R%b>>" % (len(objects) + 1, lock if encrypted else b"")
    return file + index + trailer + b"\nstartxref\n%d\n%%%%EOF\n" % len(file)


def docx(*blocks):
    """A block is a paragraph, a (heading level, text) pair, or a table's list of rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        elif isinstance(block, tuple):
            document.add_heading(block[1], block[0])
        else:
            table = document.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
    return saved(document)


def deck(*slides):
    """A slide is its title and its text."""
    from pptx import Presentation

    presentation = Presentation()
    for title, text in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    return presentation


def workbook(**sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def xlsx(**sheets):
    return saved(workbook(**sheets))


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()
