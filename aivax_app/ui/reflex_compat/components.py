"""The components and vars of Reflex that `rx` does not export."""

from typing import Any, Self

import reflex as rx
from reflex.vars import Var, VarData
from reflex.vars.function import ArgsFunctionOperation, FunctionVar
from reflex_components_core.core.banner import has_connection_errors as has_connection_errors
from reflex_components_core.el.elements.inline import A

# The plain <a> tag. `rx.el.a` goes through React Router, which the chat page leaves out.
Anchor = A


class ReactComponent(rx.Component):
    """The component that `library` exports under this class's name, less a leading underscore."""

    @classmethod
    def create(cls, *children: Any, **props: Any) -> Self:
        component = super().create(*children, **props)
        component.tag = component.tag or cls.__name__.lstrip("_")
        return component


def remove_connection_banner(app: rx.App) -> None:
    """Reflex's banner would bring Radix and the toast library into every page."""
    del app.app_wraps[5, "Overlay"]


def expression(code: str, imports: dict[str, Any], *hooks: str) -> Var[Any]:
    """A JavaScript expression, with the imports and React hooks that it needs."""
    return Var(code, _var_data=VarData(imports=imports, hooks=dict.fromkeys(hooks)))


def callback(function: Var[Any], argument: Any) -> Var[Any]:
    """The JavaScript `() => function(argument)`."""
    return ArgsFunctionOperation.create((), function.to(FunctionVar).call(argument))
