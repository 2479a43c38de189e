"""Secrets are write-only: a read gives a mask, and an edit that sends the mask back keeps the secret."""

from typing import Any, TypeVar

from aivax_app.wire import MASK, Wire

Settings = TypeVar("Settings", bound=Wire)


def merged(old: Settings, changes: Settings | None, *, may_move: bool) -> Settings:
    """Without `may_move`, a stored secret does not follow a new address: its editor could read it there."""
    return _restored(old.model_copy(update=_masked(old)).merged(changes), old, may_move)


def _masked(old: Wire) -> dict[str, Any]:
    held = {name: getattr(old, name) for name in old.secrets}
    return {name: dict.fromkeys(v, MASK) if isinstance(v, dict) else v and MASK for name, v in held.items()}


def _restored(new: Settings, old: Settings | None, may_move: bool) -> Settings:
    update: dict[str, Any] = {}
    for name, value in new:
        before = getattr(old, name, None)
        if destination := new.secrets.get(name):
            stays = may_move or getattr(old, destination, None) == getattr(new, destination)
            update[name] = _unmasked(value, before if stays else None)
        elif isinstance(value, Wire):
            update[name] = _restored(value, before, may_move)
        elif isinstance(value, list) and value and isinstance(value[0], Wire):
            update[name] = [_restored(item, _counterpart(item, before or []), may_move) for item in value]
    return new.model_copy(update=update)


def _unmasked(value: Any, before: Any) -> Any:
    if isinstance(value, dict):
        found = {key: _unmasked(item, (before or {}).get(key)) for key, item in value.items()}
        return {key: item for key, item in found.items() if item is not None}
    return before if value == MASK else value


def _counterpart(item: Settings, earlier: list[Settings]) -> Settings | None:
    """The same item before the edit: the one with its name or, if it was renamed, its address."""
    for field in ("name", *item.secrets.values()):
        for other in earlier:
            if getattr(other, field, None) == getattr(item, field, None):
                return other
    return None
