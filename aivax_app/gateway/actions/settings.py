"""An action's settings. Whatever would let an argument speak for the session is refused here."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import unquote_plus, urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from aivax_app.core.wire import BlankIsNone, Headers, Secret, Url, Wire, none_is
from aivax_app.gateway.actions import placeholders
from aivax_app.gateway.tools import schemas

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Auth = Literal["None", "Bearer", "Basic", "Header", "Query", "OAuth"]

HEADER_NAME = re.compile(r"[A-Za-z0-9_.!#$%&'*+^`|~-]{1,200}")
SERVERS_HEADERS = ("host", "content-length", "content-encoding", "transfer-encoding", "connection")
# Messengers write the sender's profile name under this key.
_CHOSEN_BY_USERS = "metadata.displayName"


def _address(url: str) -> str:
    parts = urlsplit(url)
    if "{" in parts.netloc or "}" in parts.netloc:
        raise ValueError("The host cannot hold a placeholder.")
    if "@" in parts.netloc:
        raise ValueError("Take the user name and password out of the address, and choose Basic.")
    if "#" in url:
        raise ValueError("Remove the # and what follows it, or write it as %23.")
    if odd := re.search(r"\{[^{}]*\}?|\}", placeholders.PATTERN.sub("", url)):
        raise ValueError(f"{odd[0]} is no placeholder. Write {{name}}, {{user.id}} or {{metadata.KEY}}.")
    if any(placeholders.names_in(key) for key, _ in query_pairs(url)):
        raise ValueError("A placeholder can be the value of a query key, but not the key.")
    return url


def query_pairs(url: str) -> list[tuple[str, str | None]]:
    """As they are written. The value of a key with no `=` is None."""
    pairs = (pair.partition("=") for pair in urlsplit(url).query.split("&") if pair)
    return [(key, value if equals else None) for key, equals, value in pairs]


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if name.lower() in SERVERS_HEADERS:
            raise ValueError(f"The header {name} is set by the server. Remove it.")
    return headers


def _arguments(schema: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    schemas.checked_unless_stored(schema, info)
    if schema.get("type", "object") != "object" or (
        "properties" not in schema and schema.keys() & {"$ref", "allOf", "anyOf", "oneOf"}
    ):
        raise ValueError("Give a schema of type object, with each argument under properties.")
    for name in schema.get("properties", {}):
        if placeholders.is_session(name):
            raise ValueError(f"{name} comes from the session, so it cannot be an argument.")
    return schema


def _result_path(path: str, info: ValidationInfo) -> str:
    if info.context != schemas.STORED:
        import jmespath

        try:
            jmespath.compile(path)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"This is not JMESPath. {str(error).splitlines()[0].rstrip(':')}") from None
    return path


class Action(Wire):
    name: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z_][A-Za-z0-9_-]{2,63}$")]
    description: str | None = Field(default=None, max_length=20_000)
    method: Annotated[
        Method,
        BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value),
        none_is("GET"),
    ] = "GET"
    url: Annotated[Url, AfterValidator(_address)] = Field(
        description="It may hold `{argument}`, `{user.id}` and `{metadata.KEY}` after the host."
    )
    parameters: Annotated[dict[str, Any], AfterValidator(_arguments)] | None = Field(
        default=None, description="A JSON Schema. Only the arguments under its `properties` are sent."
    )
    headers: Annotated[Headers, AfterValidator(_headers)] = Field(default_factory=dict)
    body: dict[str, Any] | list[Any] | None = Field(
        default=None, description="JSON whose strings may hold placeholders. Other arguments are added to it."
    )
    body_format: Annotated[Literal["Json", "Form"], none_is("Json")] = "Json"
    auth: Annotated[Auth, none_is("None")] = "None"
    auth_name: Annotated[str | None, Field(max_length=500), BlankIsNone] = Field(
        default=None, description="The user name, the header's name, the query key or the client id."
    )
    auth_secret: Annotated[Secret | None, BlankIsNone] = Field(
        default=None, description="The token, the password, the key or the client secret."
    )
    token_url: Annotated[Url | None, BlankIsNone] = None
    scope: Annotated[str | None, Field(max_length=2000), BlankIsNone] = None
    result_path: Annotated[
        Annotated[str, Field(max_length=2000), AfterValidator(_result_path)] | None, BlankIsNone
    ] = Field(default=None, description="JMESPath, which picks what the model reads of the reply.")
    require_approval: Annotated[bool, none_is(False)] = False
    approval_text: Annotated[str | None, Field(max_length=300), BlankIsNone] = Field(
        default=None, description="What the visitor is asked to allow, such as `Cancel order {order}`."
    )

    # OAuth's secret goes to `token_url`, and the token that it buys goes to `url`.
    secrets: ClassVar = {"headers": "url", "auth_secret": ("url", "token_url")}

    @property
    def writes(self) -> bool:
        return self.method != "GET"

    @property
    def arguments(self) -> dict[str, Any]:
        """Each argument's schema, by name."""
        return (self.parameters or {}).get("properties", {})

    @property
    def path_arguments(self) -> list[str]:
        return [name for name in placeholders.names_in(urlsplit(self.url).path) if name in self.arguments]

    @property
    def other_arguments(self) -> list[str]:
        """Those that no placeholder names."""
        placed = _names_in([self.url, self.body])
        return [name for name in self.arguments if name not in placed]

    @property
    def others_go_to_query(self) -> bool:
        return self.method in ("GET", "DELETE")

    @property
    def session_names(self) -> list[str]:
        """What the session must have for the action to be offered."""
        return list(filter(placeholders.is_session, _names_in([self.url, self.body, self.headers])))

    @model_validator(mode="after")
    def _is_consistent(self, info: ValidationInfo) -> Self:
        if info.context == schemas.STORED:
            return self
        for check in (_check_placeholders, _check_body, _check_keys, _check_auth):
            check(self)
        return self


def _names_in(value: Any) -> list[str]:
    found = (name for text in placeholders.texts_in(value) for name in placeholders.names_in(text))
    return list(dict.fromkeys(found))


def _refusal(field: str, message: str) -> ValidationError:
    """Unlike a ValueError, it is shown beside its field."""
    error: Any = {
        "type": "value_error",
        "loc": (field,),
        "input": None,
        "ctx": {"error": ValueError(message)},
    }
    return ValidationError.from_exception_data("Action", [error])


def _check_placeholders(action: Action) -> None:
    in_address = [
        *urlsplit(action.url).path.split("/"),
        *(value or "" for _, value in query_pairs(action.url)),
    ]
    for field, texts in (("url", in_address), ("body", placeholders.texts_in(action.body))):
        for text in texts:
            names = placeholders.names_in(text)
            given = [name for name in names if not placeholders.is_session(name)]
            unknown = [name for name in given if name not in action.arguments]
            # Inside a body's longer text, such as a GraphQL query, braces may be just braces.
            if unknown and (field == "url" or placeholders.whole(text)):
                raise _refusal(field, _no_such_argument(unknown[0]))
            if len(given) < len(names) and len(unknown) < len(given):
                message = (
                    "An argument cannot share one value with the session, whose meaning it could change."
                )
                raise _refusal(field, f"{message} Separate them in: {text[:200]}")
    for name in _names_in(action.headers):
        if name in action.arguments:
            raise _refusal("headers", "A header can hold {user.id} or {metadata.KEY}, but no argument.")
    for name in _names_in(action.approval_text):
        if name not in action.arguments:
            raise _refusal("approvalText", f"There is no argument named {name}.")
    for field in ("url", "body", "headers"):
        if _CHOSEN_BY_USERS in _names_in(getattr(action, field)):
            raise _refusal(
                field, "A messenger's user chooses their displayName, so an action cannot rely on it."
            )


def _no_such_argument(name: str) -> str:
    return f"There is no argument named {name}. Add it, or write {{user.id}} if it says who the customer is."


def _check_body(action: Action) -> None:
    if action.body is not None and action.method == "GET":
        raise _refusal("body", "A GET has no body. Remove it, or choose another method.")
    has_more = action.other_arguments and not action.others_go_to_query
    if isinstance(action.body, list) and (has_more or action.body_format == "Form"):
        raise _refusal("body", "Make the body an object. An array cannot be a form or take other arguments.")


def _check_keys(action: Action) -> None:
    """Many frameworks merge the query with the body, ignore case, and read `a[b]` as part of `a`."""
    in_body = action.body.items() if isinstance(action.body, dict) else ()
    pairs = [*((unquote_plus(key), value) for key, value in query_pairs(action.url)), *in_body]
    guarded = [key for key, value in pairs if any(map(placeholders.is_session, _names_in(value)))]
    if action.auth == "Query" and action.auth_name:
        guarded.append(action.auth_name)
    filled = [
        key for key, value in pairs if key not in guarded and set(_names_in(value)) & {*action.arguments}
    ]
    for name in [*action.other_arguments, *filled]:
        clashes = [key for key in guarded if _overlap(name, key)]
        if name in action.other_arguments:
            clashes += [key for key, _ in pairs if key == name]
        if clashes:
            message = f"The argument {name} could replace the value of {clashes[0]}. Remove or rename it."
            raise _refusal("parameters", message)


def _overlap(one: str, other: str) -> bool:
    first, second = (re.findall(r"[^\[\].]+", re.sub(r"[_\s-]", "", key.casefold())) for key in (one, other))
    return "".join(first) == "".join(second) or all(a == b for a, b in zip(first, second, strict=False))


def _check_auth(action: Action) -> None:
    if action.auth == "None" and action.auth_secret:
        raise _refusal("auth", "Choose how the secret is sent, or remove it.")
    if action.auth == "Header" and (
        not HEADER_NAME.fullmatch(action.auth_name or "") or str(action.auth_name).lower() in SERVERS_HEADERS
    ):
        raise _refusal("authName", "Enter the name of the header that takes the key, such as X-API-Key.")
    if action.auth == "Query" and not action.auth_name:
        raise _refusal("authName", "Enter the query key that takes the secret, such as api_key.")
    if action.auth == "OAuth" and not action.token_url:
        raise _refusal("tokenUrl", "Enter the address that gives out tokens.")
    if action.auth == "OAuth" and action.auth_secret and not action.auth_name:
        raise _refusal("authName", "Enter the client id.")
