"""The components and vars of Reflex that `rx` does not export."""

from typing import Any

import reflex as rx
from reflex.vars import Var, VarData
from reflex.vars.function import ArgsFunctionOperation, FunctionVar
from reflex_components_core.core.banner import has_connection_errors
from reflex_components_core.el.elements.inline import A as Anchor

# `Anchor` is the plain <a> tag. `rx.el.a` goes through React Router, which the chat page leaves out.
__all__ = ["Anchor", "callback", "expression", "has_connection_errors", "remove_connection_banner"]


def remove_connection_banner(app: rx.App) -> None:
    """Reflex's banner would bring Radix and the toast library into every page."""
    del app.app_wraps[5, "Overlay"]


def expression(code: str, imports: dict[str, Any], *hooks: str) -> Var[Any]:
    """A JavaScript expression, with the imports and React hooks that it needs."""
    return Var(code, _var_data=VarData(imports=imports, hooks=dict.fromkeys(hooks)))


def callback(function: Var[Any], argument: Any) -> Var[Any]:
    """The JavaScript `() => function(argument)`."""
    return ArgsFunctionOperation.create((), function.to(FunctionVar).call(argument))
