"""The pages of a PDF or an image file as pictures. It runs in a child process."""

from collections.abc import Iterator
from io import BytesIO
from typing import TYPE_CHECKING

from aivax_app.media import images

if TYPE_CHECKING:
    from PIL.Image import Image


def of(content: bytes, numbers: list[int]) -> Iterator["Image"]:
    from PIL import Image

    if not images.page_count(content):
        yield from _rendered(content, numbers)
        return
    for number in numbers:
        picture = images.decoded(BytesIO(content), number - 1)[0].convert("RGBA")
        yield Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def as_jpegs(content: bytes, numbers: list[int]) -> list[bytes]:
    files = [BytesIO() for _ in numbers]
    for picture, file in zip(of(content, numbers), files, strict=True):
        picture.save(file, "JPEG", quality=88)
    return [file.getvalue() for file in files]


def _rendered(content: bytes, numbers: list[int]) -> Iterator["Image"]:
    import pypdfium2

    document = pypdfium2.PdfDocument(content)
    for number in numbers:
        page = document[number - 1]
        yield page.render(images.LONGEST_SIDE / max(page.get_size())).to_pil().convert("RGB")  # pyright: ignore[reportArgumentType]
