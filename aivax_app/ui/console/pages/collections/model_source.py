"""What the embeddings and reranker pages share: a model that is either built in or a provider's."""

from typing import Any

import reflex as rx

from aivax_app.core.wire import invalid_field
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import drafts, fields
from aivax_app.ui.console.language import t

BUILT_IN = "built-in"
PROVIDER = "provider"


def provider_fields(sent: str, address: str, model: str = "") -> fields.Item:
    """`sent` says what the provider receives. `address` and `model` are examples."""
    return fields.When(
        "kind",
        PROVIDER,
        [
            fields.Text("baseAddress", "Base address", sent, placeholder=address),
            fields.Text("modelName", "Model", placeholder=model, half=True),
            fields.Secret("apiKey", "API key", "Stored encrypted and never shown again.", half=True),
        ],
    )


def settings_in(typed: drafts.Document, when_built_in: drafts.Document) -> drafts.Document:
    if typed.pop("kind") == BUILT_IN:
        return {"baseAddress": None} | when_built_in
    if not typed["baseAddress"]:
        raise invalid_field("baseAddress", t("Enter the provider's address."))
    return typed


def tone(phase: str) -> str:
    return {"ready": "good", "asleep": "good", "failed": "bad"}.get(phase, "")


def heading(title: str, about: str) -> rx.Component:
    return parts.heading(title, about=about, back=(t("Knowledge"), paths.KNOWLEDGE))


def status(notice: Any, its_tone: Any) -> rx.Component:
    return rx.cond(notice, parts.callout(rx.el.p(notice), tone=its_tone))
