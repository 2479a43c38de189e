"""A state manager that creates the console's States only when a page first uses one.

Reflex's own creates every State for every page and keeps them for an hour, which wastes memory on visitors.
"""

import asyncio
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.istate.manager.memory import StateManagerMemory
from reflex.istate.manager.token import BaseStateToken
from reflex.state import BaseState

_SWEEP_SECONDS = 10
# A visitor's state can go soon after a disconnection, since it is rebuilt from the database.
_VISITOR_GRACE_SECONDS = 30


@dataclass
class DormantStates(StateManagerMemory):
    """Creates the States of `package` lazily, and expires a state only once its socket has closed."""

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
    """Creates a dormant State when it is looked up. Iteration, which hydration uses, skips it."""

    def __init__(self, root: BaseState, package: str) -> None:
        # A strong reference would be a cycle, which only a full garbage collection frees.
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


def install(app: rx.App, package: str) -> None:
    def is_connected(token: str) -> bool:
        return app.event_namespace is not None and token in app.event_namespace._token_manager.token_to_socket

    app._state_manager = DormantStates(package=package, is_connected=is_connected)


def is_dormant(root: BaseState, package: str) -> bool:
    return not any(_belongs(type(state), package) for state in root.substates.values())


def _belongs(state: type[BaseState], package: str) -> bool:
    return f"{state.__module__}.".startswith(f"{package}.")
