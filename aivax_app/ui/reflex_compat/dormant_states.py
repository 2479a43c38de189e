"""Keeps a visitor cheap. Reflex makes every State for every page, and holds them for an hour."""

import asyncio
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reflex.istate.manager.memory import StateManagerMemory
from reflex.istate.manager.token import BaseStateToken
from reflex.state import BaseState

_SWEEP_SECONDS = 10
# A visitor who comes back later is shown the same, from the database.
_VISITOR_GRACE_SECONDS = 30

if not all(
    hasattr(StateManagerMemory, name) for name in ("_get_or_create_state", "_expire_states", "_purge_token")
):
    raise RuntimeError("Reflex's memory state manager has changed; update DormantStates.")


@dataclass
class DormantStates(StateManagerMemory):
    """Makes the States of `package` for a page only when something first asks for one of them."""

    package: str = ""
    is_connected: Callable[[str], bool] = bool

    def _get_or_create_state(self, token: Any) -> Any:
        if isinstance(token, BaseStateToken) and token.cache_key not in self.states:
            root = token.cls.get_root_state()(init_substates=False, _reflex_internal_init=True)
            object.__setattr__(root, "substates", _Substates(root, self.package))
            self.states[token.cache_key] = root
        return super()._get_or_create_state(token)

    async def _expire_states(self) -> None:
        while self._token_expires_at:
            await asyncio.sleep(min(_SWEEP_SECONDS, self.token_expiration))
            for key, (expires_at, token) in list(self._token_expires_at.items()):
                lock = self._states_locks.get(token.lock_key)
                if self.is_connected(token.ident) or (lock and lock.locked()):
                    self._track_token(token)
                    continue
                is_visitor = key not in self.states or is_dormant(self.states[key], self.package)
                unused = time.time() - (expires_at - self.token_expiration)
                if unused > (_VISITOR_GRACE_SECONDS if is_visitor else self.token_expiration):
                    self._purge_token(token)


class _Substates(dict[str, BaseState]):
    """Looking a dormant State up makes it. Iterating, as hydration does, passes it by."""

    def __init__(self, root: BaseState, package: str) -> None:
        # Weak, or each visitor who left would stay in memory until a full garbage collection.
        self._root = weakref.ref(root)
        self._classes = {state.get_name(): state for state in root.get_substates()}
        for name, state in self._classes.items():
            if not _belongs(state, package):
                self.__missing__(name)

    def __contains__(self, name: object) -> bool:
        return name in self._classes

    def __missing__(self, name: str) -> BaseState:
        self[name] = self._classes[name](parent_state=self._root(), _reflex_internal_init=True)
        return self[name]


def is_dormant(root: BaseState, package: str) -> bool:
    return not any(_belongs(type(state), package) for state in root.substates.values())


def _belongs(state: type[BaseState], package: str) -> bool:
    return f"{state.__module__}.".startswith(f"{package}.")
