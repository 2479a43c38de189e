"""Reads an OpenAPI 3 document, in JSON or YAML, and follows the references inside it."""

import re
from typing import Any
from urllib.parse import unquote

from aivax_app.core import foreign_json

MAX_SCHEMA_NODES = 2000
_MAX_SCHEMA_DEPTH = 8
_MAX_HOPS = 20
# The rest is of no use to a model, or is OpenAPI's own and refused by some providers.
_KEPT = (
    *(
        "type",
        "title",
        "description",
        "enum",
        "const",
        "default",
        "format",
        "pattern",
        "minLength",
        "maxLength",
    ),
    *("minimum", "maximum", "multipleOf", "minItems", "maxItems", "uniqueItems"),
)


class Unsupported(Exception):
    """One operation cannot be an action. The message says why."""


class Document:
    def __init__(self, source: str | dict[str, Any]) -> None:
        root = _parsed(source) if isinstance(source, str) else source
        if isinstance(root, dict) and "swagger" in root:
            raise ValueError("This is Swagger 2. Convert it to OpenAPI 3 first.")
        if not isinstance(root, dict) or not str(root.get("openapi")).startswith("3"):
            raise ValueError("This is not an OpenAPI 3 document: it has no `openapi: 3.x` at its top.")
        self.root: dict[str, Any] = root
        self._nodes = 0

    def resolved(self, value: Any) -> dict[str, Any]:
        """The object itself, or the one that its `$ref` names. Anything else reads as empty."""
        for _ in range(_MAX_HOPS):
            if not isinstance(value, dict):
                return {}
            if not isinstance(value.get("$ref"), str):
                return value
            beside = {key: item for key, item in value.items() if key != "$ref"}
            target = self._at(value["$ref"])
            value = target | beside if isinstance(target, dict) else beside
        raise Unsupported("Its references go round in a circle.")

    def _at(self, reference: str) -> Any:
        if not reference.startswith("#/"):
            raise Unsupported(f"It refers to another file, {reference[:200]}. Bundle the document into one.")
        value: Any = self.root
        for token in unquote(reference[2:]).split("/"):
            key = token.replace("~1", "/").replace("~0", "~")
            children = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
            if not isinstance(children, dict) or key not in children:
                raise Unsupported(f"It refers to {reference[:200]}, which the document does not have.")
            value = children[key]
        return value

    def schema(self, value: Any) -> dict[str, Any]:
        """As plain JSON Schema with no references. Where it contains itself, any object is taken."""
        self._nodes = 0
        return self._schema(value, ())

    def _schema(self, value: Any, above: tuple[Any, ...]) -> dict[str, Any]:
        self._nodes += 1
        if self._nodes > MAX_SCHEMA_NODES:
            raise Unsupported(f"An argument's schema has more than {MAX_SCHEMA_NODES:,} parts.")
        reference = value.get("$ref") if isinstance(value, dict) else None
        given = self.resolved(value)
        if (reference and reference in above) or len(above) > _MAX_SCHEMA_DEPTH:
            return {"type": given.get("type", "object")}
        below = (*above, reference)
        schema = {key: given[key] for key in _KEPT if key in given} | _bounds(given)
        if "properties" in given:
            fields = mapping(given["properties"]).items()
            sent = {name: one for name, one in fields if self.resolved(one).get("readOnly") is not True}
            schema["properties"] = {name: self._schema(one, below) for name, one in sent.items()}
            schema.setdefault("type", "object")
        if required := [name for name in sequence(given.get("required")) if isinstance(name, str)]:
            unsent = mapping(given.get("properties")).keys() - schema.get("properties", {}).keys()
            schema["required"] = [name for name in required if name not in unsent]
        if "items" in given or schema.get("type") == "array":
            schema["items"] = self._schema(given.get("items"), below)
        if given.get("additionalProperties") is False:
            schema["additionalProperties"] = False
        if choices := sequence(given.get("oneOf") or given.get("anyOf")):
            schema["anyOf"] = [self._schema(one, below) for one in choices]
        for part in sequence(given.get("allOf")):
            schema = _joined(self._schema(part, below), schema)
        if given.get("nullable") is True and isinstance(schema.get("type"), str):
            schema["type"] = [schema["type"], "null"]
        return schema


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _bounds(given: dict[str, Any]) -> dict[str, Any]:
    """Version 3.0 writes an exclusive bound as a flag beside the number."""
    found: dict[str, Any] = {}
    for exclusive, plain in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        bound = given.get(plain) if given.get(exclusive) is True else given.get(exclusive)
        if bound is not None and bound is not False:
            found[exclusive] = bound
    return found


def _joined(one: dict[str, Any], winning: dict[str, Any]) -> dict[str, Any]:
    schema = one | winning
    if "properties" in schema:
        schema["properties"] = one.get("properties", {}) | winning.get("properties", {})
    if "required" in schema:
        schema["required"] = list(dict.fromkeys([*one.get("required", []), *winning.get("required", [])]))
    return schema


def _parsed(text: str) -> Any:
    start = text.lstrip("\ufeff \t\r\n")[:1]
    if start == "<":
        raise ValueError("This is a web page. Give the document that it shows, such as /openapi.json.")
    try:
        return foreign_json.lenient(text.encode(errors="replace")) if start == "{" else _from_yaml(text)
    except ValueError as error:
        raise ValueError(f"The document {error}.") from None


def _from_yaml(text: str) -> Any:
    import yaml

    try:
        # The parser alone, since the composer recurses in C, and a deep document would crash it.
        return _Yaml().value_of(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.YAMLError as error:
        raise ValueError(f"is neither JSON nor YAML: {' '.join(str(error).split())[:300]}") from None


class _Yaml:
    """Builds JSON values by YAML 1.2's rules, as OpenAPI requires. PyYAML reads `NO` as false."""

    def __init__(self) -> None:
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def value_of(self, events: Any) -> Any:
        import yaml

        root: list[Any] = []
        opened: list[tuple[Any, list[Any], int]] = [(None, root, 0)]
        for event in events:
            before = self._count
            if isinstance(event, yaml.CollectionStartEvent):
                if len(opened) > foreign_json.MAX_DEPTH:
                    raise ValueError(f"is nested more than {foreign_json.MAX_DEPTH} levels deep")
                opened.append((event, [], before))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                event, items, before = opened.pop()
                value = _object(items) if isinstance(event, yaml.MappingStartEvent) else items
            elif isinstance(event, yaml.ScalarEvent):
                value = foreign_json.storable(event.value) if event.style else _scalar(event.value)
            elif isinstance(event, yaml.AliasEvent):
                value = self._aliased(str(event.anchor))
            else:
                continue
            self._count += 1
            if self._count > foreign_json.MAX_VALUES:
                raise ValueError(f"holds more than the limit of {foreign_json.MAX_VALUES:,} values")
            if event.anchor and not isinstance(event, yaml.AliasEvent):
                self._anchors[event.anchor] = value, self._count - before
            opened[-1][1].append(value)
        foreign_json.check_depth(root)
        return root[0] if root else None

    def _aliased(self, anchor: str) -> Any:
        """Counts all that it stands for, since a few lines of aliases can stand for billions of values."""
        if anchor not in self._anchors:
            raise ValueError(f"uses the alias {anchor[:100]} before its anchor is complete")
        value, size = self._anchors[anchor]
        self._count += size
        return value


def _object(items: list[Any]) -> dict[str, Any]:
    own = {str(key): value for key, value in zip(items[::2], items[1::2], strict=True)}
    merged = own.pop("<<", [])
    inherited = reversed(merged) if isinstance(merged, list) else [merged]
    return {key: value for one in inherited for key, value in mapping(one).items()} | own


def _scalar(text: str) -> Any:
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text, re.ASCII):
        return int(text)
    if re.fullmatch(r"-?\d{1,18}(\.\d+([eE][-+]?\d{1,2})?|[eE][-+]\d{1,2})", text, re.ASCII):
        return float(text)
    return {"true": True, "false": False, "null": None, "~": None, "": None}.get(text.lower(), text)
