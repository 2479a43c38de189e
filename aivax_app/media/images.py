"""Converts an image for browsers and models: upright, of a modest size, and with no metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from aivax_app.core.errors import InvalidInput, TooLarge

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2048
PREVIEW_SIDE = 640
PREVIEW_TYPE = "image/webp"
MAX_MEGAPIXELS = 64
# A JPEG is decoded at a fraction of its size, which lets the largest phone cameras through.
MAX_JPEG_MEGAPIXELS = 210

_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF"]
_LOSSLESS = ("PNG", "GIF", "BMP")


def normalise(source: Path, target: Path, preview: Path) -> str:
    """Returns the media type of `target`. For `run_isolated`."""
    image, lossless = decoded(source)
    lossless = lossless or image.mode == "RGBA"
    image.save(target, "PNG" if lossless else "JPEG", quality=88, compress_level=3)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    image.save(preview, "WEBP", quality=78, method=2)
    return "image/png" if lossless else "image/jpeg"


def decoded(source: Path | BinaryIO, page: int = 0) -> tuple["Image", bool]:
    """The image, and whether its format is lossless."""
    with _opened(source) as opened:
        if page:
            opened.seek(page)
        limit = MAX_JPEG_MEGAPIXELS if opened.format in ("JPEG", "MPO") else MAX_MEGAPIXELS
        if opened.width * opened.height > limit * 1_000_000:
            raise _too_many_pixels(limit)
        return _plain(opened), opened.format in _LOSSLESS


def page_count(content: bytes) -> int:
    """0 if it is no image that can be opened. Only a TIFF has several pages."""
    try:
        with _opened(BytesIO(content)) as opened:
            return getattr(opened, "n_frames", 1) if opened.format == "TIFF" else 1
    except InvalidInput:
        return 0


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator["Image"]:
    import pi_heif
    from PIL import Image

    pi_heif.register_heif_opener()
    # Our own limit is checked in `decoded`, before anything is decoded.
    Image.MAX_IMAGE_PIXELS = MAX_JPEG_MEGAPIXELS * 1_000_000
    try:
        with Image.open(source, formats=_FORMATS) as opened:
            yield opened
    except Image.DecompressionBombError:
        raise _too_many_pixels(MAX_MEGAPIXELS) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InvalidInput("The image is damaged.", code="file_unreadable") from None


def _plain(image: "Image") -> "Image":
    from PIL import ImageOps

    if (scale := LONGEST_SIDE / max(image.size)) < 1:
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(image)
    upright.info = {}
    return upright


def _too_many_pixels(limit: int) -> TooLarge:
    return TooLarge(f"The image is larger than the limit of {limit} megapixels.", code="image_too_large")
