"""The model behind the `smart` reranker."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.knowledge import reranker_settings
from aivax_app.providers import reranking
from aivax_app.providers.local import reranking_model
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections import model_source
from aivax_app.ui.console.pages.collections.model_source import BUILT_IN, PROVIDER
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, loads, saves

_ITEMS: list[fields.Item] = [
    fields.Choice(
        "kind",
        "Reranking model",
        options={BUILT_IN: "Built-in, multilingual (no key needed)", PROVIDER: "A provider's /rerank"},
    ),
    model_source.provider_fields(
        "Visitors' questions and the passages that they find are sent there.", "https://api.cohere.com/v2"
    ),
    fields.Number(
        "deadlineSeconds",
        "Deadline in seconds",
        "0.1 to 15. After it, a search keeps its first order.",
        placeholder=str(reranking.USUAL_SECONDS),
    ),
]


class Reranker(ConsoleState):
    notice: rx.Field[str] = rx.field("")
    tone: rx.Field[str] = rx.field("")

    @loads(Role.ADMIN)
    async def load(self) -> None:
        self._fill(await reranking.current())

    @saves(Role.ADMIN)
    async def save(self, submission: dict[str, Any]) -> None:
        self._fill(await reranking.current())
        typed = drafts.from_draft(_ITEMS, await collisions.merged(_ITEMS, submission, self.form))
        typed = model_source.settings_in(typed, {"deadlineSeconds": typed["deadlineSeconds"]})
        self._fill(await reranker_settings.change(parse(reranking.RerankerSettings, typed)))
        self._say(t("Saved"))

    def _fill(self, model: reranking.RerankerSettings) -> None:
        kind = BUILT_IN if model.is_built_in else PROVIDER
        self.form = drafts.to_draft(_ITEMS, model.to_wire() | {"kind": kind})
        local = reranking_model.status
        self.notice = t(local.describe()) if model.is_built_in else ""
        self.tone = model_source.tone(local.phase)


def _page() -> rx.Component:
    return parts.stack(
        model_source.heading(
            t("Reranker"),
            t("It reads the best passages of a search and reorders them, for gateways that ask for it."),
        ),
        layouts.settings_form(_ITEMS, Reranker.save),
        model_source.status(Reranker.notice, Reranker.tone),
    )


PAGES = [Page(paths.RERANKER, "Reranker", _page, Reranker.load)]
