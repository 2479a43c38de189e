"""Files of a self-hosted Bot API server, which leaves them on its disk and does not serve them.

It keeps each at `<its working directory>/<bot token>/<kind>/<name>`. `getFile` gives that whole path
in `--local` mode, and otherwise the last two parts: https://github.com/tdlib/telegram-bot-api/issues/26
"""

from pathlib import PurePosixPath

from aivax_app.channels.failures import ChannelFailed
from aivax_app.core.settings import settings
from aivax_app.media import intake


def read(token: str, file_path: str, max_bytes: int) -> bytes | None:
    """None if it is not among this bot's files under `AIVAX_TELEGRAM_FILES_DIR`. Blocks."""
    if (root := settings().telegram_files_dir) is None:
        return None
    named = PurePosixPath(file_path)
    # The Bot API server may have the folder mounted at another path.
    parts = named.parts[-2:] if named.is_absolute() else named.parts
    try:
        # Where a name cannot hold a colon, the server writes a tilde.
        folder = root / token if (root / token).is_dir() else root / token.replace(":", "~")
        if named.is_absolute() and named.parent.parent.name != folder.name:
            return None
        path = folder.joinpath(*parts).resolve()
        # Blocks escapes through `..` and symlinks. The bot's own keys lie one level above its files.
        if path.parent.parent != folder or not path.is_file():
            return None
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except (ValueError, RuntimeError):
        return None
    except OSError as error:
        # `str(error)` would include the path, which contains the token.
        cause = f"The file under AIVAX_TELEGRAM_FILES_DIR could not be read: {error.strerror}."
        raise ChannelFailed(cause, permanent=True) from None
    if len(content) > max_bytes:
        raise intake.too_large(max_bytes)
    return content


def not_found() -> ChannelFailed:
    cause = (
        "The Bot API server does not serve it, and it is not in this bot's folder "
        "under AIVAX_TELEGRAM_FILES_DIR."
        if settings().telegram_files_dir
        else "A Bot API server of your own serves no files: "
        "set AIVAX_TELEGRAM_FILES_DIR to its working directory."
    )
    return ChannelFailed(cause, permanent=True)
