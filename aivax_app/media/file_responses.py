"""Sends a stored file so that a browser never runs it."""

import mimetypes
from pathlib import Path, PurePath

from starlette.responses import FileResponse

from aivax_app.media import images
from aivax_app.media.file_types import UNKNOWN
from aivax_app.media.tables import Attachment
from aivax_app.store import files

_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'; media-src 'self'; style-src 'unsafe-inline'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, max-age=3600",
}


def document(path: Path, name: str, *, is_pdf: bool) -> FileResponse:
    """A PDF opens in the browser's own viewer, and all else is a download. Access is checked every time."""
    return FileResponse(
        path,
        headers=_HEADERS | {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"},
        media_type="application/pdf" if is_pdf else UNKNOWN,
        filename=name,
        content_disposition_type="inline" if is_pdf else "attachment",
    )


def response(attachment: Attachment, *, preview: bool = False) -> FileResponse:
    """Images, sound and video are shown in place, with ranges. All else is a download.

    Only an image has a preview: for the others, `preview` changes nothing.
    """
    shown = attachment.kind in ("image", "audio", "video")
    path, name, media_type = attachment.path, attachment.filename, attachment.media_type if shown else UNKNOWN
    if attachment.kind == "image":
        if preview:
            path, media_type = files.path(attachment.preview_name), images.PREVIEW_TYPE
        if mimetypes.guess_type(name)[0] != media_type:
            name = f"{PurePath(name).stem}.{media_type.removeprefix('image/')}"
    return FileResponse(
        path,
        headers=_HEADERS,
        media_type=media_type,
        filename=name,
        content_disposition_type="inline" if shown else "attachment",
    )
