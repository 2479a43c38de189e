"""A logged message's attachments, as staff see them."""

from html import escape

from aivax_app.core.messages import Message, Part
from aivax_app.media.payloads import name_of
from aivax_app.ui.console import paths
from aivax_app.ui.console.language import t

_PLAYERS = {
    "image": '<a href="{url}" target="_blank"><img src="{url}?preview=1" alt="{name}" loading="lazy"></a>',
    "audio": '<audio src="{url}" controls preload="none"></audio>',
    "video": '<video src="{url}" controls preload="metadata"></video>',
}


def as_html(message: Message, *, stored: bool, folder: str = paths.FILES) -> str:
    """Pass `stored` for a session's files. For any other, the log has only the name."""
    return "".join(_figure(part, stored, folder) for part in message.parts if part.type != "text")


def _figure(part: Part, stored: bool, folder: str) -> str:
    name, file = escape(name_of(part)), part.file or {}
    if not stored or not part.file_id:
        caption, player, note = name, "", str(file.get("error") or t("Not stored"))
    else:
        url = escape(f"{folder}/{part.file_id}")
        player = _PLAYERS.get(str(file.get("kind")), "").format(url=url, name=name)
        caption, note = f'<a href="{url}" download>{name}</a>', _size(file.get("size"))
    caption += f' <span class="muted">{escape(note)}</span>'
    return f"<figure>{player}<figcaption>{caption}</figcaption></figure>"


def _size(size: object) -> str:
    if not isinstance(size, int):
        return ""
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(1, round(size / 1e3))} kB"
