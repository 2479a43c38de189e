"""Reflex makes every State for every page, and sends them all. A visitor needs none of the console's."""

from dataclasses import dataclass
from typing import Any

from reflex.istate.manager.memory import StateManagerMemory
from reflex.istate.manager.token import BaseStateToken
from reflex.state import BaseState

if not hasattr(StateManagerMemory, "_get_or_create_state"):
    raise RuntimeError("Reflex's memory state manager has changed; update DormantStates.")


@dataclass
class DormantStates(StateManagerMemory):
    """Makes the States of `package` for a page only when something first asks for one of them."""

    package: str = ""

    def _get_or_create_state(self, token: Any) -> Any:
        if isinstance(token, BaseStateToken) and token.cache_key not in self.states:
            root = token.cls.get_root_state()(init_substates=False, _reflex_internal_init=True)
            object.__setattr__(root, "substates", _Substates(root, self.package))
            self.states[token.cache_key] = root
        return super()._get_or_create_state(token)


class _Substates(dict[str, BaseState]):
    """Looking a dormant State up makes it. Iterating, as hydration does, passes it by."""

    def __init__(self, root: BaseState, package: str) -> None:
        self._root = root
        self._classes = {state.get_name(): state for state in root.get_substates()}
        for name, state in self._classes.items():
            if not _belongs(state, package):
                self.__missing__(name)

    def __contains__(self, name: object) -> bool:
        return name in self._classes

    def __missing__(self, name: str) -> BaseState:
        self[name] = self._classes[name](parent_state=self._root, _reflex_internal_init=True)
        return self[name]


def is_dormant(root: BaseState, package: str) -> bool:
    return not any(_belongs(type(state), package) for state in root.substates.values())


def _belongs(state: type[BaseState], package: str) -> bool:
    return f"{state.__module__}.".startswith(f"{package}.")
