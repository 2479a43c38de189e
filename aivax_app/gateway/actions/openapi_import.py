"""Proposes an action for each operation of an OpenAPI 3 document, and names those that cannot be one."""

import asyncio
import re
from typing import Annotated, Any, Self
from urllib.parse import quote, urljoin, urlsplit

from pydantic import Field, model_validator

from aivax_app.core import outbound
from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import BlankIsNone, Url, Wire, invalid_field, parse
from aivax_app.gateway.actions import proposals
from aivax_app.gateway.actions.openapi_document import Document, Unsupported, mapping, sequence
from aivax_app.gateway.actions.proposals import Proposals, Skipped
from aivax_app.gateway.actions.request import as_text
from aivax_app.gateway.actions.settings import Action

FETCH_SECONDS = 20
MAX_DOCUMENT_BYTES = 10_000_000
MAX_OPERATIONS = 1000

_MAX_DESCRIPTION_LENGTH = 1000
_METHODS = ("get", "post", "put", "patch", "delete")
_OTHER_METHODS = ("head", "options", "trace", "query")
# OpenAPI says to ignore the first three as parameters. The last is sent with every write.
_SET_ELSEWHERE = ("accept", "content-type", "authorization", "idempotency-key")


class Source(Wire):
    url: Annotated[Url | None, BlankIsNone] = None
    document: Annotated[str | dict[str, Any] | None, BlankIsNone] = Field(
        default=None, description="JSON or YAML as text, or the JSON object itself."
    )
    base_url: Annotated[Url | None, BlankIsNone] = Field(
        default=None, description="The API's address, in place of the document's `servers`."
    )

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.url is None) == (self.document is None):
            raise ValueError("Give either url or document.")
        return self


async def proposed(source: Source) -> Proposals:
    document, found_at = source.document or "", None
    if source.url:
        try:
            fetched = await outbound.fetch(
                source.url, reach=outbound.Reach.PRIVATE, seconds=FETCH_SECONDS, max_bytes=MAX_DOCUMENT_BYTES
            )
            document, found_at = fetched.expect_ok().text, fetched.url
        except outbound.FetchFailed as failure:
            raise invalid_field("url", f"The document could not be read. {failure}") from None
    try:
        return await asyncio.to_thread(_proposals, document, found_at, source.base_url)
    except ValueError as error:
        raise invalid_field("url" if source.url else "document", str(error)) from None


def _proposals(source: str | dict[str, Any], found_at: str | None, base_url: str | None) -> Proposals:
    document = Document(source)
    items: dict[str, Action] = {}
    skipped: list[Skipped] = []
    notes: list[str] = []
    for path, entry in mapping(document.root.get("paths")).items():
        try:
            shared = document.resolved(entry) if path.startswith("/") else {}
        except Unsupported as why:
            skipped.append(Skipped(operation=path, reason=str(why)))
            continue
        for method in (one for one in shared if one in (*_METHODS, *_OTHER_METHODS)):
            if len(items) + len(skipped) >= MAX_OPERATIONS:
                raise ValueError(f"The document has more than {MAX_OPERATIONS:,} operations. Keep fewer.")
            operation = _Operation(document, path, method, shared)
            try:
                fields = operation.fields(base_url or operation.server(found_at))
                action = _parsed(fields | {"name": proposals.tool_name(fields["name"], items)})
            except Unsupported as why:
                skipped.append(Skipped(operation=f"{method.upper()} {path}", reason=str(why)))
                continue
            items[action.name] = action
            notes += operation.notes
    if not items and not skipped:
        raise ValueError("The document has no operations under `paths`.")
    return Proposals(items=list(items.values()), skipped=skipped, notes=list(dict.fromkeys(notes)))


def _parsed(fields: dict[str, Any]) -> Action:
    try:
        return parse(Action, fields)
    except InvalidInput as error:
        raise Unsupported(error.message) from None


class _Operation:
    def __init__(self, document: Document, path: str, method: str, shared: dict[str, Any]) -> None:
        self._document, self._path, self._method, self._shared = document, path, method, shared
        self._own = mapping(shared[method])
        self._arguments: dict[str, Any] = {}
        self._required: list[str] = []
        self._query: list[str] = []
        self._headers: dict[str, str] = {}
        self.notes: list[str] = []

    def server(self, found_at: str | None) -> str:
        holders = (self._own, self._shared, self._document.root)
        servers = next(filter(None, (sequence(holder.get("servers")) for holder in holders)), [{}])
        first = mapping(servers[0])
        url = str(first.get("url") or "/")
        for name, variable in mapping(first.get("variables")).items():
            url = url.replace(f"{{{name}}}", as_text(mapping(variable).get("default")))
        url = urljoin(found_at or "", url)
        if not urlsplit(url).netloc:
            raise invalid_field("baseUrl", "The document does not say where its API is. Give that address.")
        if len(servers) > 1:
            self.notes.append(f"The document lists several servers. The first is used: {url}")
        return url

    def fields(self, server: str) -> dict[str, Any]:
        if self._method not in _METHODS:
            raise Unsupported("An action is a GET, POST, PUT, PATCH or DELETE.")
        auth = self._auth(server)
        given = [*sequence(self._shared.get("parameters")), *sequence(self._own.get("parameters"))]
        parameters = {
            (str(one.get("in")), str(one.get("name"))): one for one in map(self._document.resolved, given)
        }
        path = self._filled_path(parameters)
        for (place, name), parameter in parameters.items():
            if place != "path" and (place.title(), name) != (auth.get("auth"), auth.get("authName")):
                self._add(place, name, parameter)
        body = self._body()
        texts = dict.fromkeys(str(self._own.get(key) or "").strip() for key in ("summary", "description"))
        schema = {"type": "object", "properties": self._arguments, "required": self._required}
        query = "&".join(self._query)
        return {
            **auth,
            **body,
            "name": str(self._own.get("operationId") or f"{self._method} {self._path}"),
            "description": "\n".join(filter(None, texts))[:_MAX_DESCRIPTION_LENGTH] or None,
            "method": self._method,
            "url": f"{server.rstrip('/')}{path}{'?' if query else ''}{query}",
            "parameters": schema if self._arguments else None,
            "headers": self._headers,
            "requireApproval": self._method != "get",
        }

    def _placeholder(self, name: str, schema: dict[str, Any], is_required: bool, means: str = "") -> str:
        if proposals.names_the_customer(means or name):
            value = proposals.session_value(means or name)
            self.notes.append(proposals.session_note(means or name, value))
            return value
        argument = proposals.argument_name(name, self._arguments)
        self._arguments[argument] = schema
        if is_required:
            self._required.append(argument)
        return f"{{{argument}}}"

    def _schema_of(self, parameter: dict[str, Any]) -> dict[str, Any]:
        content = mapping(next(iter(mapping(parameter.get("content")).values()), None))
        schema = self._document.schema(parameter.get("schema") or content.get("schema")) or {"type": "string"}
        about = parameter.get("description")
        return schema | ({"description": str(about)[:_MAX_DESCRIPTION_LENGTH]} if about else {})

    def _filled_path(self, parameters: dict[tuple[str, str], Any]) -> str:
        def filled(found: re.Match[str]) -> str:
            name, before = found[1], self._path[: found.start()].rstrip("/").rpartition("/")[2]
            kind = "id" if name.lower() in ("uuid", "pk") else name.lower()
            is_customers = kind in ("id", "email", "name", "number") and proposals.is_customer_segment(before)
            means = f"{before.removesuffix('s')}_{kind}" if is_customers else ""
            return self._placeholder(name, self._schema_of(parameters.get(("path", name), {})), True, means)

        return re.sub(r"\{([^{}]+)\}", filled, self._path.partition("#")[0])

    def _add(self, place: str, name: str, parameter: dict[str, Any]) -> None:
        schema, is_required = self._schema_of(parameter), parameter.get("required") is True
        if place == "query":
            self._add_to_query(name, schema, parameter)
        elif place == "header" and proposals.names_the_customer(name):
            self._headers[name] = self._placeholder(name, schema, is_required)
        elif is_required and name.lower() not in _SET_ELSEWHERE:
            fixed = schema.get("const", schema.get("default", next(iter(sequence(schema.get("enum"))), None)))
            if place != "header" or fixed is None:
                raise Unsupported(f"It needs the {place} {name}, which an argument cannot fill.")
            self._headers[name] = as_text(fixed)

    def _add_to_query(self, name: str, schema: dict[str, Any], parameter: dict[str, Any]) -> None:
        style, is_required = parameter.get("style", "form"), parameter.get("required") is True
        is_exploded = parameter.get("explode", style in ("form", "deepObject"))
        fields = {name: (name, schema, is_required)}
        if "properties" in schema and "content" not in parameter and is_exploded:
            needed = schema.get("required", []) if is_required else []
            fields = {
                f"{name}[{key}]" if style == "deepObject" else key: (key, one, key in needed)
                for key, one in schema["properties"].items()
            }
        elif schema.get("type") == "array" and not is_exploded:
            joint = {"spaceDelimited": "spaces", "pipeDelimited": "|"}.get(str(style), "commas")
            choices = ", ".join(map(as_text, sequence(schema["items"].get("enum"))))
            about = f"{schema.get('description', '')} Values separated by {joint}. {choices}".strip()
            fields = {name: (name, {"type": "string", "description": about}, is_required)}
        for key, field in fields.items():
            self._query.append(f"{quote(key, safe='[]$')}={self._placeholder(*field)}")

    def _body(self) -> dict[str, Any]:
        body = self._document.resolved(self._own.get("requestBody"))
        content = {kind.partition(";")[0].lower(): one for kind, one in mapping(body.get("content")).items()}
        if not content or self._method == "get":
            return {}
        form = "application/x-www-form-urlencoded"
        usable = ["application/json", *(kind for kind in content if kind.endswith("+json")), form, "*/*"]
        kind = next((one for one in usable if one in content), None)
        if kind is None:
            raise Unsupported(f"Its body is {', '.join(content)}. An action sends JSON or a form.")
        if kind.endswith("+json") and "*" not in kind:
            self._headers["Content-Type"] = kind
        schema = self._document.schema(mapping(content[kind]).get("schema"))
        # FastAPI writes an optional body as a choice between its schema and null.
        choices = [one for one in schema.get("anyOf", []) if one.get("type") != "null"]
        schema = choices[0] if len(choices) == 1 and "properties" not in schema else schema
        if "properties" not in schema and (body.get("required") is True or schema.get("type") == "array"):
            raise Unsupported("Its body is not an object with named fields.")
        return {"body": self._template(schema), "bodyFormat": "Form" if kind == form else "Json"}

    def _template(self, schema: dict[str, Any], holder: str = "") -> dict[str, Any]:
        """An object is one argument, unless the customer is named somewhere inside it."""
        template: dict[str, Any] = {}
        for name, one in schema.get("properties", {}).items():
            if "properties" in one and (proposals.names_the_customer(name) or _holds_customer(one)):
                template[name] = self._template(one, name)
            else:
                is_customers = name in ("id", "email") and proposals.names_the_customer(holder)
                means = f"{holder}_{name}" if is_customers else ""
                template[name] = self._placeholder(name, one, name in schema.get("required", []), means)
        return template

    def _auth(self, server: str) -> dict[str, Any]:
        """By the first of the operation's alternatives that an action can meet."""
        root = self._document.root
        schemes = mapping(mapping(root.get("components")).get("securitySchemes"))
        alternatives = [mapping(one) for one in sequence(self._own.get("security", root.get("security")))]
        for needed in filter(None, alternatives):
            ways = [_way(self._document.resolved(schemes.get(name)), needed[name], server) for name in needed]
            ways.sort(key=lambda way: way.get("auth") == "Header")
            if all(ways) and all(way["auth"] == "Header" for way in ways[1:]):
                self.notes.append("The API asks for credentials. Enter them in each action that you keep.")
                self.notes += [f"Also add the header {way['authName']}, with its key." for way in ways[1:]]
                return ways[0]
        if alternatives and all(alternatives):
            self.notes.append(
                "The API asks for a kind of sign-in that actions lack. If it takes a token too, enter one."
            )
        return {}


def _holds_customer(schema: dict[str, Any]) -> bool:
    fields = schema.get("properties", {}).items()
    return any(proposals.names_the_customer(name) or _holds_customer(one) for name, one in fields)


def _way(scheme: dict[str, Any], scopes: Any, server: str) -> dict[str, Any]:
    """The settings for one security scheme. Empty if an action has none for it."""
    kind, token_url = (
        scheme.get("type"),
        mapping(mapping(scheme.get("flows")).get("clientCredentials")).get("tokenUrl"),
    )
    if kind == "http" and str(scheme.get("scheme")).lower() in ("bearer", "basic"):
        return {"auth": scheme["scheme"].title()}
    if kind == "apiKey" and scheme.get("in") in ("header", "query"):
        return {"auth": scheme["in"].title(), "authName": scheme.get("name")}
    if kind == "oauth2" and token_url:
        scope = " ".join(map(str, sequence(scopes)))
        return {
            "auth": "OAuth",
            "tokenUrl": urljoin(f"{server.rstrip('/')}/", str(token_url)),
            "scope": scope,
        }
    return {"auth": "Bearer"} if kind in ("oauth2", "openIdConnect") else {}
