"""Actions that an import proposes. Nothing is saved until the operator chooses."""

import re
import unicodedata
from collections.abc import Container

from pydantic import Field

from aivax_app.core.wire import Wire
from aivax_app.gateway.actions.settings import Action

_CUSTOMER = re.compile(
    r"(customer|user|account|member|buyer|shopper|tenant|owner)(id|uuid|name|number|email)?"
)


class Skipped(Wire):
    operation: str = Field(description="Such as `POST /orders/{id}/photo`.")
    reason: str


class Proposals(Wire):
    items: list[Action]
    skipped: list[Skipped] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list, description="What to check or fill in before saving.")


def identifier(text: str) -> str:
    """In snake case. Empty if the text has no Latin letter or digit."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", plain).lower()))


def tool_name(text: str, taken: Container[str] = ()) -> str:
    name = text if re.fullmatch(r"[A-Za-z_][\w-]*", text, re.ASCII) else identifier(text)
    return unused((name if len(name) > 2 and not name[0].isdigit() else f"call_{name}")[:59], taken)


def argument_name(text: str, taken: Container[str]) -> str:
    """One that a placeholder can hold."""
    name = text if re.fullmatch(r"[A-Za-z_][\w-]*", text, re.ASCII) else identifier(text) or "value"
    return unused(f"n{name}" if name[0].isdigit() else name, taken)


def unused(name: str, taken: Container[str]) -> str:
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found


def names_the_customer(name: str) -> bool:
    """Such a value comes from the session: a model that could choose it could choose anyone."""
    return bool(_CUSTOMER.fullmatch(identifier(name).removeprefix("x_").replace("_", "")))


def is_customer_segment(before: str) -> bool:
    """Whether the id after this part of a path, as in `/customers/7`, is a customer's."""
    return names_the_customer(before.removesuffix("s"))


def session_value(name: str) -> str:
    """An e-mail address or a tenant is not the user's id, so the session's metadata must give it."""
    words = identifier(name).removeprefix("x_")
    is_id = not re.search("email|tenant|account", words) and words not in ("customer_name", "owner_name")
    return "{user.id}" if is_id else f"{{metadata.{words}}}"


def session_note(name: str, value: str) -> str:
    return f"{name} seems to say who the customer is, so it is taken from the session, as {value}."
