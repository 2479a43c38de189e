"""The kinds of setting a form can hold. A setting is one line: `Number("parameters.topP", "Top P")`.

A path is the setting's place in the API's own JSON. A field only converts between that value and
what its input shows; the rules for a valid value stay with the service.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import reflex as rx

from aivax_app.core import foreign_json
from aivax_app.core.wire import MASK
from aivax_app.ui.console.components import browser
from aivax_app.ui.console.forms.drafts import Document, from_draft, settings_in, to_draft
from aivax_app.ui.console.language import t


@dataclass
class Text:
    """Stores `blank` when left empty. `rule` replaces a validation error that would quote a regex."""

    path: str
    label: str
    hint: str = ""
    _: KW_ONLY
    placeholder: str = ""
    half: bool = False
    blank: Any = None
    look: str = ""
    rule: str = ""
    attributes: Mapping[str, Any] = field(default_factory=dict)

    control: ClassVar[str] = "text"

    def show(self, stored: Any) -> Any:
        return "" if stored is None else str(stored)

    def read(self, typed: Any) -> Any:
        """Raises ValueError with a message for the person typing."""
        return self.parse(typed) if typed and str(typed).strip() else self.blank

    def parse(self, typed: str) -> Any:
        return typed.strip()

    def settings(self) -> Iterable["Text"]:
        return [self]

    def render(self, **props: Any) -> rx.Component:
        return browser.Field.create(
            path=self.path,
            control=self.control,
            label=t(self.label),
            hint=t(self.hint),
            rule=t(self.rule),
            attributes={"placeholder": t(self.placeholder), **self.attributes},
            class_name=f"{self.look} half" if self.half else self.look,
            **props,
        )


class Secret(Text):
    control = "secret"


class Color(Text):
    control = "color"


class TimeZone(Text):
    control = "zone"


class Area(Text):
    control = "area"

    def parse(self, typed: str) -> Any:
        return typed


@dataclass
class Number(Text):
    half: bool = field(default=True, kw_only=True)

    def show(self, stored: Any) -> Any:
        return super().show(stored).removesuffix(".0")

    def parse(self, typed: str) -> Any:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed.strip()):
            raise ValueError(t("Write decimals with a point, and thousands with no comma."))
        try:
            number = float(typed.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(t("Enter a number."))
        return number


class Integer(Number):
    def parse(self, typed: str) -> Any:
        if not re.fullmatch(r"-?(\d{1,18}|[1-9]\d{0,2}([., ]\d{3}){1,5})", typed.strip()):
            raise ValueError(t("Enter a whole number."))
        return int(re.sub(r"[., ]", "", typed))


@dataclass
class Lines(Area):
    """A list of strings, one a line."""

    control = "lines"

    def show(self, stored: Any) -> Any:
        return "\n".join([stored] if isinstance(stored, str) else stored or [])

    def read(self, typed: Any) -> Any:
        return [line.strip() for line in typed.splitlines() if line.strip()]


@dataclass
class Json(Area):
    look: str = field(default="code tall", kw_only=True)

    def show(self, stored: Any) -> Any:
        return json.dumps(stored, indent=2, ensure_ascii=False) if stored else ""

    def parse(self, typed: str) -> Any:
        try:
            json.loads(typed)
        except json.JSONDecodeError as error:
            raise ValueError(
                t("Not valid JSON at line {line}: {reason}.", line=error.lineno, reason=error.msg)
            ) from None
        except RecursionError:
            pass
        try:
            return foreign_json.strict(typed.encode())
        except ValueError as error:
            raise ValueError(t("This JSON cannot be kept: it {reason}.", reason=str(error))) from None


class Toggle(Text):
    control = "toggle"

    def show(self, stored: Any) -> Any:
        return bool(stored)

    def read(self, typed: Any) -> Any:
        return bool(typed)


@dataclass
class Choice(Text):
    """`options` maps each stored value to its label, with "" for `blank`.

    It may instead be a state var that lists `{"value": ..., "label": ...}`.
    """

    options: Mapping[str, str] | rx.Var[Any] = field(kw_only=True)
    clears: Sequence[str] = field(default=(), kw_only=True)
    """The paths of fields that a new choice empties."""
    resets: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """The values that a new choice puts in other fields, by path, as their inputs show them."""

    control = "choice"

    def render(self, **props: Any) -> rx.Component:
        options = self.options
        if not isinstance(options, rx.Var):
            options = [{"value": value, "label": t(label)} for value, label in options.items()]
        resets = dict.fromkeys(self.clears, "") | dict(self.resets)
        return super().render(options=options, resets=resets, **props)


@dataclass
class Suggested(Text):
    """Free text. `options` maps each suggested value to its label."""

    options: Mapping[str, str] = field(kw_only=True)

    control = "suggested"

    def render(self, **props: Any) -> rx.Component:
        options = [{"value": value, "label": label} for value, label in self.options.items()]
        return super().render(options=options, **props)


@dataclass
class Choices(Text):
    """A list of any of `options`, which maps each stored value to its label and hint.

    It may instead be a state var that lists `{"value": ..., "label": ..., "hint": ...}`.
    `placeholder` shows while there is nothing to choose.
    """

    options: Mapping[str, tuple[str, str]] | rx.Var[Any] = field(kw_only=True)
    gone: str = field(default="", kw_only=True)
    """The label of a chosen id whose record has been deleted."""

    def show(self, stored: Any) -> Any:
        return list(stored or [])

    def read(self, typed: Any) -> Any:
        return list(typed)

    def render(self, **props: Any) -> rx.Component:
        options = self.options
        if not isinstance(options, rx.Var):
            options = [
                {"value": value, "label": t(label), "hint": t(hint)}
                for value, (label, hint) in options.items()
            ]
        return browser.Choices.create(
            path=self.path,
            label=t(self.label),
            hint=t(self.hint),
            options=options,
            empty_label=t(self.placeholder),
            gone_label=t(self.gone),
            filter_label=t("Filter by name"),
        )


class Preset(Choice):
    """A list of usual values for another field that has the same path. It stores nothing itself."""

    control = "preset"

    def settings(self) -> Iterable[Text]:
        return []


@dataclass
class Rows(Text):
    """A list of sub-forms. The paths of `items` are relative to one row, which begins as `new`."""

    items: Sequence["Item"] = field(kw_only=True)
    add: str = field(kw_only=True)
    remove: str = field(default="Remove row", kw_only=True)
    new: Document = field(default_factory=dict, kw_only=True)

    def show(self, stored: Any) -> Any:
        return [to_draft(self.items, row) for row in stored or []]

    def read(self, typed: Any) -> Any:
        untouched = to_draft(self.items, self.new)
        # Drop untouched rows, but only at the end, so that the indexes in errors still match the form.
        while typed and typed[-1] == untouched:
            typed = typed[:-1]
        return [from_draft(self.items, row, f"{self.path}.{index}.") for index, row in enumerate(typed)]

    def render(self, **props: Any) -> rx.Component:
        return browser.Rows.create(
            *render(self.items),
            path=self.path,
            label=t(self.label),
            hint=t(self.hint),
            blank=to_draft(self.items, self.new),
            add_label=t(self.add),
            remove_label=t(self.remove),
            **props,
        )


class Pairs(Rows):
    """A JSON object, edited as rows whose `items` have the paths "key" and "value"."""

    def show(self, stored: Any) -> Any:
        pairs = (stored or {}).items()
        return super().show([{"key": key, "value": value, "storedKey": key} for key, value in pairs])

    def read(self, typed: Any) -> Any:
        pairs = {}
        for row in super().read(typed):
            if not row["key"] or row["key"] in pairs:
                raise ValueError(t("Give each row a name of its own."))
            if row["value"] is None:
                raise ValueError(t("Give {name} a value.", name=row["key"]))
            # A masked value is looked up by its name, so a renamed row would lose it.
            if row["value"] == MASK and row["key"] != row.get("storedKey"):
                raise ValueError(
                    t("Enter the value of {name} again, since its name changed.", name=row["key"])
                )
            pairs[row["key"]] = row["value"]
        return pairs

    def render(self, **props: Any) -> rx.Component:
        return super().render(keyed=True, rule=t(self.rule))


@dataclass
class When:
    """Items shown only while the field at `path` holds `equals` (with `negate`: anything else)."""

    path: str
    equals: Any
    items: Sequence["Item"]
    negate: bool = False

    def settings(self) -> Iterable[Text]:
        return settings_in(self.items)

    def render(self) -> rx.Component:
        return browser.When.create(
            *render(self.items), path=self.path, equals=self.equals, negate=self.negate
        )


@dataclass
class Only:
    """Items shown only while a state var is true. The handler must enforce the same rule."""

    condition: Any
    items: Sequence["Item"]

    def settings(self) -> Iterable[Text]:
        return settings_in(self.items)

    def render(self) -> rx.Component:
        return rx.cond(self.condition, rx.fragment(*render(self.items)))


Item = Text | When | Only | rx.Component


def render(items: Sequence[Item]) -> list[rx.Component]:
    return [item if isinstance(item, rx.Component) else item.render() for item in items]


def secret_paths(items: Sequence[Item], prefix: str = "") -> Iterator[str]:
    """The paths of the `Secret` fields, in which `*` stands for any row."""
    for setting in settings_in(items):
        if isinstance(setting, Secret):
            yield prefix + setting.path
        elif isinstance(setting, Rows):
            yield from secret_paths(setting.items, f"{prefix}{setting.path}.*.")
