import struct
import zlib
from base64 import b64encode, encodebytes, urlsafe_b64encode
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aivax_app.core.errors import InvalidInput, TooLarge
from aivax_app.media import images, intake, payloads
from aivax_app.media.file_types import sniff
from tests.support.attachments import BLUE, RED, photo
from tests.support.documents import docx, pdf
from tests.support.far_ends.voice import recording

HEIC = (Path(__file__).parent / "samples/turned.heic").read_bytes()


@pytest.fixture
def normalise(tmp_path):
    def run(content):
        (tmp_path / "in").write_bytes(content)
        images.normalise(tmp_path / "in", tmp_path / "out", tmp_path / "preview")
        assert b"Secret" not in (tmp_path / "out").read_bytes() + (tmp_path / "preview").read_bytes()
        return Image.open(BytesIO((tmp_path / "out").read_bytes()))

    return run


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIC"])
def test_a_photo_comes_out_upright_and_without_metadata(normalise, kind):
    image = normalise(HEIC if kind == "HEIC" else photo((128, 64), kind, turned=True))
    assert image.size == (64, 128)
    assert image.getpixel((32, 10)) == pytest.approx(RED, abs=25)
    assert image.getpixel((32, 118)) == pytest.approx(BLUE, abs=25)
    assert not image.getexif()


def test_a_large_photo_is_scaled_down(normalise):
    assert normalise(photo((6000, 3000))).size == (2048, 1024)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "I;16", "CMYK"])
def test_any_colour_mode_is_read(normalise, mode):
    written = BytesIO()
    Image.new(mode, (3, 2)).save(written, "JPEG" if mode == "CMYK" else "PNG")
    assert normalise(written.getvalue()).mode == ("RGBA" if "A" in mode else "RGB")


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_pixel_bomb_is_refused_from_its_header(normalise, side):
    small = photo(kind="PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(TooLarge, match="64 megapixels"):
        normalise(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_half_a_photo_is_called_damaged(normalise):
    with pytest.raises(InvalidInput, match="damaged"):
        normalise(photo((600, 400))[:2000])


@pytest.mark.asyncio
@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: HEIC, "image"),
        (lambda: pdf("Hello"), "document"),
        (lambda: docx("Hello"), "document"),
        (lambda: b"BMW, ID3 and MZ are cars", "document"),
        (lambda: "Olá;preço".encode("utf-16"), "document"),
        (lambda: "Olá;preço".encode("cp1252"), "document"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "document"),
        *((lambda kind=kind: recording(kind), "audio") for kind in ("webm", "ogg", "m4a", "mp3", "wav")),
        (lambda: recording("mp4"), "video"),
        (lambda: b"PK\x03\x04 not really", "other"),
        (lambda: bytes(range(256)), "other"),
    ],
)
async def test_content_decides_the_kind(tmp_path, make, kind):
    (tmp_path / "holiday.png").write_bytes(make())
    assert (await sniff(tmp_path / "holiday.png")).kind == kind


@given(
    st.binary(), st.sampled_from([b64encode, encodebytes, urlsafe_b64encode]), st.booleans(), st.booleans()
)
def test_base64_is_read_however_it_was_written(content, encode, padded, as_url):
    text = encode(content).decode()
    text = text if padded else text.replace("=", "")
    assert payloads.decoded(f"data:image/png;base64,{text}" if as_url else text) == content


@given(st.text(st.characters(), max_size=300))
def test_any_name_becomes_one_short_line_without_folders(name):
    clean = intake.clean_name(name)
    assert 0 < len(clean) <= intake.MAX_NAME_LENGTH
    assert not set(clean) & set("/\\\r\n\0\u202e")
    assert clean.encode()
