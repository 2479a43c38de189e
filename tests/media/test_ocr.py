"""Scanned pages and photos, read by the real RapidOCR and by a stand-in for a vision model."""

import asyncio
from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from aivax_app.media.documents import Unreadable
from aivax_app.media.documents.formats import parse
from aivax_app.media.ocr import scans
from tests.support.attachments import file_part, from_data_url, photo, said
from tests.support.documents import pdf
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import Provider, ending, stream, words
from tests.support.imports import Imports
from tests.support.servers.server import data, eventually

PRICES = [["Model", "Weight", "Price"], ["Cargo bike", "", "900"], ["Kids bike", "8", "120"]]
TABLE = "| Model | Weight | Price |\n| --- | --- | --- |\n| Cargo bike |  | 900 |\n| Kids bike | 8 | 120 |"


def scan(kind, degrees):
    picture = Image.new("RGB", (800, 300), "white")
    for y, row in enumerate(PRICES):
        for x, text in enumerate(row):
            place = (80 + 240 * x, 80 + 50 * y)
            ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(26))
    file = BytesIO()
    picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white").save(file, kind)
    return file.getvalue()


def answers(text):
    return lambda _: stream([*words(text), *ending()])


@pytest.fixture
def seer():
    seer = Provider()
    seer.otherwise = answers(f"```markdown\n{TABLE}\n```")
    yield seer
    seer.close()


def contents(imports):
    listed = data(imports.server.api.get(f"{imports.path}/documents"))["items"]
    found = (data(imports.server.api.get(f"{imports.path}/documents/{row['id']}")) for row in listed)
    return {one["name"]: (one["contents"], one["metadata"]) for one in found}


def test_the_built_in_ocr_reads_an_imported_scan_and_an_attached_photo(new_server, provider):
    server = new_server(AIVAX_BUILT_IN_OCR="true")
    imports = Imports(server)
    assert imports.file("prices.pdf", scan("PDF", 2))["problems"] == []
    assert contents(imports) == {"prices.pdf › p. 1": (TABLE, {"page": 1})}
    provider.otherwise = answers("Noted.")
    session = server.session(server.client(server.gateway(provider), inputModes=["Image"]))
    session.ask(said("How much?", file_part("label.jpg", scan("JPEG", -3))))
    assert TABLE in provider.messages[-1]["content"]


def test_a_collections_scans_are_read_by_the_vision_model_of_its_gateway(server, provider, seer, backend):
    imports, mixed = Imports(server), pdf("Our prices", None)
    vision_id = server.gateway(seer)
    server.gateway(provider, visionGatewayId=vision_id)
    assert imports.file("a.pdf", mixed)["problems"] == ["Page 2 is scanned, with no text to read."]
    assert "install the ocr extra or set a vision gateway" in imports.file("b.jpg", photo())["error"]

    used = [imports.path.rpartition("/")[2]]
    gateway_id = server.gateway(provider, visionGatewayId=vision_id, knowledgeCollections=used)
    address = backend.on("/c.pdf", pdf(None))
    jobs = [imports.file("a.pdf", mixed), imports.file("b.jpg", photo()), imports.address(address)]
    assert [job["problems"] for job in jobs] == [[], [], []]
    read = {
        "a.pdf › p. 1": ("Our prices", {"page": 1}),
        "a.pdf › p. 2": (TABLE, {"page": 2}),
        "b.jpg": (TABLE, {}),
        f"{address} › p. 1": (TABLE, {"page": 1}),
    }
    assert contents(imports) == read
    assert (
        Image.open(BytesIO(from_data_url(seer.messages[0]["content"][1]["image_url"]["url"]))).height == 2048
    )

    def calls():
        rows = data(server.api.get("/api/v1/usage", params={"gateway": gateway_id}))
        return [(row["purpose"], row["calls"]) for row in rows]

    eventually(lambda: calls() == [("description", 3)])

    seer.otherwise = lambda _: Reply({"error": {"message": "No images today."}}, status=400)
    assert imports.file("a.pdf", mixed)["error"].startswith("OCR failed:")
    assert contents(imports) == read


def test_an_attached_scan_is_read_up_to_the_limit_and_the_rest_is_named(server, provider, seer):
    provider.otherwise = answers("Noted.")
    gateway_id = server.gateway(provider, visionGatewayId=server.gateway(seer))
    session = server.session(server.client(gateway_id, inputModes=["Document"]))
    session.ask(said("How much?", file_part("a.pdf", pdf(*[None] * 11))))
    told = provider.messages[-1]["content"]
    assert f"[Page 10]\n{TABLE}" in told
    assert "Page 11 is scanned, with no text to read. OCR stops after 10 scanned pages." in told


def test_a_script_that_the_built_in_ocr_does_not_know_is_marked_and_not_dropped():
    picture = Image.new("RGB", (800, 300), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(26)
    draw.text((40, 60), "Returns are accepted for thirty days after delivery.", "black", font)
    draw.text((40, 180), "ﺔﺟﺍﺭﺩ", "black", ImageFont.truetype("DejaVuSans.ttf", 26, layout_engine=0))
    picture.save(file := BytesIO(), "PNG")
    [text] = asyncio.run(scans.recognised(file.getvalue(), [1]))
    assert text == "Returns are accepted for thirty days after delivery.\n\n[unreadable]"


def test_a_page_that_the_built_in_ocr_cannot_read_goes_to_the_model_or_is_named():
    async def copy(_):
        return "Copied"

    async def find_vision():
        return copy

    assert (
        asyncio.run(scans.Ocr(find_vision).read(parse, pdf(None), "a.pdf", "", "")).text == "[Page 1]\nCopied"
    )
    with pytest.raises(Unreadable, match="OCR found no text that it could read"):
        asyncio.run(scans.Ocr().read(parse, pdf(None), "a.pdf", "", ""))
