"""The embedding model, which lets a search match by meaning."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core import defaults
from aivax_app.core.wire import parse
from aivax_app.knowledge import embedding_settings
from aivax_app.providers import embeddings
from aivax_app.providers.local import encoders
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections import model_source
from aivax_app.ui.console.pages.collections.model_source import BUILT_IN, PROVIDER
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves

_ITEMS: list[fields.Item] = [
    fields.Choice(
        "kind",
        "Embedding model",
        "Changing it indexes every document again. Meanwhile they are found by their words.",
        options={
            BUILT_IN: "Built-in, multilingual (no key needed)",
            PROVIDER: "OpenAI-compatible provider",
        },
    ),
    fields.When(
        "kind",
        BUILT_IN,
        [
            fields.Choice(
                "builtIn",
                "Built-in model",
                options={
                    encoders.GRANITE.name: "Granite (finds more, and is quicker)",
                    encoders.MINI_LM.name: "MiniLM",
                },
            )
        ],
    ),
    model_source.provider_fields(
        "Documents, memories and visitors' questions are sent there.",
        defaults.OPENAI_ADDRESS,
        defaults.EMBEDDING_MODEL,
    ),
]


class Embeddings(ConsoleState):
    counts: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    notice: rx.Field[str] = rx.field("")
    tone: rx.Field[str] = rx.field("")

    @loads(Role.ADMIN)
    async def load(self) -> None:
        await self._fill(await embeddings.current())

    @saves(Role.ADMIN)
    async def save(self, submission: dict[str, Any]) -> None:
        await self._fill(await embeddings.current())
        typed = drafts.from_draft(_ITEMS, await collisions.merged(_ITEMS, submission, self.form))
        built_in = typed.pop("builtIn", None)
        typed = model_source.settings_in(typed, {"modelName": built_in})
        changes = parse(embeddings.EmbeddingSettings, typed)
        await self._fill(await embedding_settings.change(changes))
        self._say(t("Saved"))

    @acts(Role.ADMIN)
    async def refresh(self) -> None:
        await self._read_status(await embeddings.current())

    async def _fill(self, model: embeddings.EmbeddingSettings) -> None:
        if model.is_built_in:
            shown = {"kind": BUILT_IN, "builtIn": model.tag, "modelName": None}
        else:
            shown = {"kind": PROVIDER, "builtIn": embeddings.RECOMMENDED}
        self.form = drafts.to_draft(_ITEMS, model.to_wire() | shown)
        await self._read_status(model)

    async def _read_status(self, model: embeddings.EmbeddingSettings) -> None:
        status = await embedding_settings.status()
        self.counts = [
            [t("Indexed"), f"{status.indexed_documents:,}"],
            [t("Waiting"), f"{status.queued_documents:,}"],
            [t("Failed"), f"{status.failed_documents:,}"],
        ]
        self.notice, self.tone = status.problem or "", "bad"
        if model.is_built_in:
            local = model.local.status
            self.notice = t(local.describe())
            self.tone = model_source.tone(local.phase)


def _page() -> rx.Component:
    return parts.stack(
        model_source.heading(
            t("Embeddings"), t("One model lets searches of documents and memories match by meaning.")
        ),
        layouts.settings_form(_ITEMS, Embeddings.save),
        parts.card(
            rx.el.h2(t("Documents")),
            parts.facts(Embeddings.counts, "tally"),
            model_source.status(Embeddings.notice, Embeddings.tone),
        ),
        browser.Poll.create(seconds=2, on_tick=Embeddings.refresh.temporal),
    )


PAGES = [Page(paths.EMBEDDINGS, "Embeddings", _page, Embeddings.load)]
