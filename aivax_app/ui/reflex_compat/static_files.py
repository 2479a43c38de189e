"""Serves the compiled pages, with the compressed copies that the build leaves beside them."""

from reflex.utils.precompressed_staticfiles import PrecompressedStaticFiles
from starlette.staticfiles import StaticFiles

from aivax_app.frontend import ENCODINGS, PAGES_DIR


def compiled_files() -> StaticFiles:
    return PrecompressedStaticFiles(directory=PAGES_DIR / "client", encodings=ENCODINGS)
