"""The settings of a gateway's actions. Binds `assets/console-ui/tools/action-list.jsx`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from aivax_app.gateway.actions.settings import Method
from aivax_app.ui.console.forms import argument_fields, drafts, fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gateway.tool_fields import CODE, headers
from aivax_app.ui.console.pages.gateway.tools import action_words


class _ActionList(argument_fields.ToolField):
    library = "$/public/console-ui/tools/action-list.jsx"
    blank: rx.Var[dict[str, Any]]
    imported: rx.Var[dict[str, Any]]
    on_import: rx.EventHandler[passthrough_event_spec(dict[str, Any])]
    on_imported: rx.EventHandler[no_args_event_spec]


class _ActionArguments(argument_fields.ToolField):
    library = "$/public/console-ui/tools/value-sources.jsx"


@dataclass
class Actions(fields.Rows):
    importing: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """The props with which the server reads curl commands and OpenAPI documents."""

    def render(self, **props: Any) -> rx.Component:
        secrets = {f"secret{auth}": t(label) for auth, label in _SECRET.labels.items()}
        names = {f"name{auth}": t(label) for auth, label in _NAME.labels.items()}
        return _ActionList.create(
            *fields.render(self.items),
            path=self.path,
            label=t(self.label),
            hint=t(self.hint),
            blank=drafts.to_draft(self.items, self.new),
            words=action_words.of_list() | action_words.of_sources() | secrets | names,
            **self.importing,
        )


class _Arguments(argument_fields.Arguments):
    def render(self, **props: Any) -> rx.Component:
        words = argument_fields.words() | action_words.of_sources()
        return _ActionArguments.create(path=self.path, label=t(self.label), hint=t(self.hint), words=words)


@dataclass
class _Credential(fields.Text):
    """Shown only for the kinds of authentication in `labels`, under the name that each gives it."""

    labels: Mapping[str, str] = field(kw_only=True)

    def render(self, **props: Any) -> rx.Component:
        return rx.fragment(
            *(
                fields.When("auth", auth, [fields.Text.render(replace(self, label=label))]).render()
                for auth, label in self.labels.items()
            )
        )


class _SecretCredential(_Credential, fields.Secret):
    control = "secret"


class _Body(fields.Json):
    def show(self, stored: Any) -> Any:
        return str(stored) if stored in ({}, []) else super().show(stored)

    def render(self, **props: Any) -> rx.Component:
        # A GET's body stays in sight until it is emptied, since the save refuses it.
        left_over = fields.When(self.path, "", [super().render()], negate=True)
        for_writes = fields.When("method", "GET", [super().render()], negate=True)
        return rx.fragment(for_writes.render(), fields.When("method", "GET", [left_over]).render())


_NAME = _Credential(
    "authName",
    "Name for the secret",
    half=True,
    attributes=CODE,
    labels={"Basic": "User name", "Header": "Header for the key", "Query": "Query key", "OAuth": "Client id"},
)
_SECRET = _SecretCredential(
    "authSecret",
    "Secret",
    "Stored encrypted and never shown again.",
    half=True,
    labels={
        "Bearer": "Token",
        "Basic": "Password",
        "Header": "API key",
        "Query": "API key",
        "OAuth": "Client secret",
    },
)

ACTIONS = Actions(
    "parameters.actions",
    "Actions",
    "Let the assistant call your own API, to look up an order or to cancel it. No code is needed.",
    add="Add an action",
    new={"method": "GET", "auth": "None", "bodyFormat": "Json"},
    items=[
        fields.Text(
            "name",
            "Action name",
            "Visitors may see find_order as “Find order”.",
            rule="Use 3 to 64 letters, digits, hyphens or underscores, and no digit first.",
            placeholder="find_order",
            half=True,
            blank="",
            attributes=CODE,
        ),
        fields.Choice("method", "Method", half=True, options={one: one for one in get_args(Method)}),
        fields.Text(
            "url",
            "Address",
            "Write {order} for an argument, {user.id} for the signed-in visitor, "
            "or {metadata.KEY} for a value of their session.",
            placeholder="https://shop.example/customers/{user.id}/orders/{order}",
            blank="",
            attributes=CODE,
        ),
        fields.Area(
            "description",
            "What it does",
            "The model decides from this when to call it.",
            placeholder="Finds the status of an order by its number.",
            look="short",
        ),
        _Arguments(
            "parameters",
            "Arguments",
            "What the model fills in. Those that the address does not name go in the query of a GET or a "
            "DELETE, and otherwise in the body.",
        ),
        _Body(
            "body",
            "Body",
            "Optional. JSON, whose texts may hold the same placeholders as the address.",
            placeholder='{"customer": "{user.id}", "source": "chat"}',
            look="code short",
            attributes=CODE,
        ),
        fields.When(
            "method",
            "GET",
            [fields.Choice("bodyFormat", "Send the body as", options={"Json": "JSON", "Form": "A web form"})],
            negate=True,
        ),
        fields.Choice(
            "auth",
            "Authentication",
            options={
                "None": "None",
                "Bearer": "Bearer token",
                "Basic": "User name and password (Basic)",
                "Header": "API key in a header",
                "Query": "API key in the query",
                "OAuth": "OAuth client credentials",
            },
            clears=["authName", "authSecret", "tokenUrl", "scope"],
        ),
        _NAME,
        _SECRET,
        fields.When(
            "auth",
            "OAuth",
            [
                fields.Text("tokenUrl", "Token address", placeholder="https://shop.example/token", half=True),
                fields.Text("scope", "Scope", "Optional.", half=True, attributes=CODE),
            ],
        ),
        headers("headers", "Headers", attributes=CODE),
        fields.Text(
            "resultPath",
            "What the model reads of the reply",
            "A JMESPath, which keeps the rest from the model. Leave it empty for the whole reply.",
            attributes=CODE | {"placeholder": "{status: status, eta: delivery.date}"},
        ),
        fields.Toggle(
            "requireApproval",
            "Ask the visitor first",
            "It runs only once they allow it. Where nobody can be asked, it is not offered.",
        ),
        fields.When(
            "requireApproval",
            True,
            [
                fields.Text(
                    "approvalText",
                    "What they are asked to allow",
                    "It may name arguments. If it is empty, they see the action's name and its arguments.",
                    placeholder="Cancel order {order}",
                )
            ],
        ),
    ],
)
