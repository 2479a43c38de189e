"""Proposes an action from a pasted curl command. Its sample values become arguments."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlsplit

from aivax_app.core import foreign_json
from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import invalid_field, parse
from aivax_app.gateway.actions import curl_command, placeholders, proposals
from aivax_app.gateway.actions.proposals import Proposals
from aivax_app.gateway.actions.settings import SERVERS_HEADERS, Action, query_pairs

MAX_COMMAND_LENGTH = 100_000

_OF_BROWSERS = re.compile(
    r"sec-.*|:.*|if-.*|accept-(encoding|language)|user-agent|referer|origin|priority|pragma|cache-control|dnt|te"
    r"|upgrade-insecure-requests|postman-token|idempotency-key|traceparent|tracestate|baggage|sentry-trace"
)
_PLAIN_TYPES = re.compile(r".*\*/\*.*|application/(json|x-www-form-urlencoded)(;.*)?")
_KEY_NAME = re.compile(r"(x_)?(\w*_)?(api_?key|api_token|access_token|auth_token|secret)|key|token|appid")
# As Postman, a shell and documentation write a value that is to be filled in.
_VARIABLE = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}|\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]+)|<([\w -]+)>|\{([\w.-]+)\}")
_SAMPLE_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|[A-Za-z]{1,8}[_-](?=\w*\d)\w{3,}|[A-Z]+\d{2,}\w*")
_EMAIL = re.compile(r"[^@]+@[^@]+|\W+email\W+", re.IGNORECASE)
_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", str: "string"}


def proposed(text: str) -> Proposals:
    """One action, with its secrets as they were pasted. May be slow: call it on a thread."""
    if len(text) > MAX_COMMAND_LENGTH:
        raise invalid_field("command", f"A command has at most {MAX_COMMAND_LENGTH:,} characters.")
    draft = _Draft()
    try:
        action = parse(Action, draft.of(curl_command.read(foreign_json.storable(text))))
    except ValueError as error:
        raise invalid_field("command", foreign_json.storable(str(error))) from None
    except InvalidInput as error:
        raise invalid_field("command", f"This cannot be an action. {error.message}") from None
    return Proposals(items=[action], notes=list(dict.fromkeys(draft.notes)))


@dataclass
class _Draft:
    fields: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def of(self, command: curl_command.Command) -> dict[str, Any]:
        if command.method not in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            raise ValueError(f"An action is a GET, POST, PUT, PATCH or DELETE, not a {command.method[:20]}.")
        parts = urlsplit(command.url)
        in_address, _, host = parts.netloc.rpartition("@")
        if user := command.user or unquote(in_address):
            self._basic(user)
        headers = {name: kept for name, text in command.headers.items() if (kept := self._header(name, text))}
        path, query = self._path(parts.path), self._query(command.url)
        if command.data:
            self._body("&".join(command.data))
        self.notes += [
            f"The option {option} is left out: actions have no such setting." for option in command.ignored
        ]
        words = [word for word in path.split("/") if not re.fullmatch(r"|api|v\d+|.*\{.*", word)]
        schema = {"type": "object", "properties": self.arguments, "required": self.required}
        return self.fields | {
            "name": proposals.tool_name(
                proposals.identifier(" ".join([command.method.lower(), *words[-2:]]))
            ),
            "method": command.method,
            "url": f"{parts.scheme}://{host}{path}{'?' if query else ''}{query}",
            "headers": headers,
            "requireApproval": command.method != "GET",
            "parameters": schema if self.arguments else None,
        }

    def _credentials(self, auth: str, name: str | None, secret: str) -> None:
        is_stand_in = bool(_VARIABLE.fullmatch(secret) or re.match("YOUR[_-]", secret, re.IGNORECASE))
        if is_stand_in:
            self.notes.append(f"Enter the secret that {secret} stands for.")
        self.fields |= {"auth": auth, "authName": name, "authSecret": None if is_stand_in else secret}

    def _basic(self, user: str) -> None:
        name, colon, password = user.partition(":")
        # With `key:`, the name is the secret.
        self._credentials("Basic", *((None, name) if colon and not password else (name, password)))

    def _header(self, name: str, text: str) -> str | None:
        """Its value, if it stays among the headers."""
        lower, (scheme, _, secret) = name.lower(), text.partition(" ")
        if lower in SERVERS_HEADERS or _OF_BROWSERS.fullmatch(lower):
            return None
        if lower in ("accept", "content-type") and _PLAIN_TYPES.fullmatch(text):
            return None
        if lower == "cookie":
            self.notes.append("The cookies are left out: with them, every visitor would act as you.")
            return None
        if lower == "authorization" and scheme.lower() == "bearer" and "auth" not in self.fields:
            return self._credentials("Bearer", None, secret.strip())
        if lower == "authorization" and scheme.lower() == "basic" and "auth" not in self.fields:
            with suppress(ValueError):
                return self._basic(base64.b64decode(secret, validate=True).decode("ascii"))
        if _KEY_NAME.fullmatch(proposals.identifier(name)) and "auth" not in self.fields:
            return self._credentials("Header", name, text)
        if proposals.names_the_customer(name):
            return self._from_session(name)
        if _VARIABLE.search(text) and not any(map(placeholders.is_session, placeholders.names_in(text))):
            self.notes.append(f"Enter the real value of the header {name}.")
        return text

    def _from_session(self, name: str) -> str:
        value = proposals.session_value(name)
        self.notes.append(proposals.session_note(name, value))
        return value

    def _argument(self, key: str, sample: Any, *, is_required: bool = False) -> str:
        """The placeholder that takes the sample's place."""
        variable = _VARIABLE.fullmatch(sample) if isinstance(sample, str) else None
        named = next(filter(None, variable.groups())) if variable else key
        if variable and placeholders.is_session(named):
            return f"{{{named}}}"
        if customer := next(filter(proposals.names_the_customer, (key, named)), None):
            return self._from_session(customer)
        name = proposals.argument_name(named.lower() if named.isupper() else named, self.arguments)
        self.arguments[name] = _schema_of(sample)
        if is_required:
            self.required.append(name)
        return f"{{{name}}}"

    def _path(self, path: str) -> str:
        segments = path.split("/")
        for at, segment in enumerate(segments):
            stem, extension = re.fullmatch(r"(.*?)(\.json|\.xml|)", unquote(segment), re.DOTALL).groups()  # pyright: ignore[reportOptionalMemberAccess]
            stem = f"{{{stem[1:]}}}" if re.fullmatch(r":\w+", stem) else stem
            before = proposals.identifier(segments[at - 1]) if at else ""
            is_version = before in ("api", "rest", "version")
            if proposals.is_customer_segment(before) and _EMAIL.fullmatch(stem):
                segments[at] = self._from_session(f"{before.removesuffix('s')}_email") + extension
            elif _VARIABLE.fullmatch(stem) or (_SAMPLE_ID.fullmatch(stem) and not is_version):
                key = f"{before.removesuffix('s')}_id".lstrip("_")
                segments[at] = self._argument(key, stem, is_required=True) + extension
            else:
                segments[at] = segment.replace("{", "%7B").replace("}", "%7D")
        return "/".join(segments)

    def _query(self, url: str) -> str:
        pairs: dict[str, str] = {}
        written = query_pairs(url)
        for key, value in written:
            name, sample = unquote_plus(key), unquote_plus(value or "")
            if _KEY_NAME.fullmatch(proposals.identifier(name)) and sample:
                if "auth" in self.fields:
                    self.notes.append(
                        f"The query key {name} is left out, since the address is not kept secret."
                    )
                else:
                    self._credentials("Query", name, sample)
            elif value is None:
                pairs[key] = quote(name, safe="[]")
            elif key not in pairs:
                is_repeated = key.endswith(("[]", "%5B%5D")) or [one for one, _ in written].count(key) > 1
                filled = self._argument(name, [sample] if is_repeated else sample)
                pairs[key] = f"{quote(name, safe='[]$')}={filled}"
        return "&".join(pairs.values())

    def _body(self, text: str) -> None:
        if text.lstrip()[:1] in ("{", "["):
            # Postman leaves a variable for a number without quotes.
            quoted = re.sub(r'("(?:[^"\\]|\\.)*+")|(\{\{[\w.-]+\}\})', lambda at: at[1] or f'"{at[2]}"', text)
            try:
                sample = foreign_json.strict(quoted.encode())
            except ValueError as error:
                raise ValueError(f"The body {error}.") from None
        elif re.fullmatch(r"[^=&<\s]+=[^&]*(&[^=&]+=[^&]*)*&?", text):
            sample, self.fields["bodyFormat"] = dict(parse_qsl(text, keep_blank_values=True)), "Form"
        elif not text:
            return
        else:
            raise ValueError("An action sends JSON or a form, and this body is neither.")
        self.fields["body"] = self._template("item", sample)

    def _template(self, key: str, sample: Any, holder: str = "") -> Any:
        if isinstance(sample, dict):
            return {name: self._template(name, value, key) for name, value in sample.items()}
        if isinstance(sample, list) and not holder:
            return [self._template(key, item, "items") for item in sample[:1]]
        if key == "operationName" or (
            key == "query" and re.match(r"\s*(query|mutation)?[^{]*\{\s*\w", str(sample))
        ):
            # A model that wrote the GraphQL could ask for anything. With a space, {id} is no placeholder.
            return sample and re.sub(r"\{(?=\w)", "{ ", str(sample))
        if _KEY_NAME.fullmatch(proposals.identifier(key)) and key != "key":
            self.notes.append(f"Enter {key} in the body, which is not kept secret, or send it in a header.")
            return ""
        is_customers = key in ("id", "email") and proposals.names_the_customer(holder)
        return self._argument(f"{holder}_{key}" if is_customers else key, sample)


def _schema_of(sample: Any) -> dict[str, Any]:
    """It holds no sample value, which may be a real customer's."""
    if isinstance(sample, dict):
        properties = {name: _schema_of(value) for name, value in sample.items()}
        return {"type": "object", "properties": properties, "additionalProperties": False}
    if isinstance(sample, list):
        return {"type": "array", "items": _schema_of(sample[0] if sample else "")}
    return {"type": _TYPES.get(type(sample), "string")}
