"""Images to send, and the content parts that carry files."""

from base64 import b64decode, b64encode
from io import BytesIO

from PIL import Image

RED, BLUE = (255, 0, 0), (0, 0, 255)


def photo(size=(60, 40), kind="JPEG", *, turned=False):
    """Red on the left and blue on the right. `turned` says, as a phone does, that the left is the top."""
    image = Image.new("RGB", size, RED)
    image.paste(BLUE, (size[0] // 2, 0, *size))
    exif = Image.Exif()
    exif[0x010F] = "Secret Phone Co"
    exif[0x0112] = 6 if turned else 1
    written = BytesIO()
    image.save(written, kind, exif=exif, comment=b"Secret comment")
    return written.getvalue()


def file_part(name, content):
    data = f"data:application/octet-stream;base64,{b64encode(content).decode()}"
    return {"type": "file", "file": {"filename": name, "file_data": data}}


def said(text, *parts):
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts]}


def from_data_url(url):
    return b64decode(url.partition(",")[2])
