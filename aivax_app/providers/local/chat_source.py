"""Which built-in chat model an installation runs. An upgrade never starts a larger download by itself."""

from aivax_app.core.settings import settings
from aivax_app.store import values

# An upgrade stores the default of the installation's first release under this name.
_KEPT_AS = "built_in_chat_model"

_kept: str | None = None


async def load() -> None:
    global _kept
    _kept = await values.get(_KEPT_AS)


def current() -> str:
    given = settings()
    return _kept if _kept and "local_model" not in given.model_fields_set else given.local_model
