"""The search tester: the passages that a question finds, with their scores."""

from typing import Annotated, Any

import reflex as rx
from pydantic import Field

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.gateway import gateways
from aivax_app.knowledge import search
from aivax_app.knowledge.filters import matching
from aivax_app.knowledge.filters.fields import GatewayFilter, scope_of
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import drafts, fields, filter_fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.collections.knowledge import (
    COLLECTION,
    Knowledge,
    framed,
    inside,
    model_preparation,
)
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves

_LIMIT = 10
_ITEMS = [
    fields.Text("question", "Question", placeholder="Ask as a visitor would"),
    fields.Choice(
        "mode",
        "Match by",
        options={
            "hybrid": "Words and meaning",
            "reranked": "Words and meaning, then the reranker",
            "text": "Words",
            "embeddings": "Meaning",
        },
    ),
]


class _Question(filter_fields.TrialVisitor):
    filter: GatewayFilter = None
    gateway: str | None = None
    question: Annotated[str, Field(max_length=2000)] | None
    mode: search.Mode


class SearchTester(Knowledge):
    hits: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    filtered: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    searched: rx.Field[bool] = rx.field(False)
    warning: rx.Field[str] = rx.field("")
    tone: rx.Field[str] = rx.field("")

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.hits, self.searched, self.form = [], False, drafts.to_draft(_EVERY_ITEM, {"mode": "hybrid"})
        self.warning = ""
        collection = await self._read_collection()
        self.filtered = [{"value": "", "label": t("None")}] + [
            {"value": one.id, "label": one.name}
            for one in await gateways.list_all()
            if one.parameters.knowledge_filter
            and collection.id in map(str, one.parameters.knowledge_collections)
        ]

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        if self._is_shown():
            await self._read_collection()

    @saves(Role.OPERATOR)
    async def ask(self, submission: dict[str, Any]) -> None:
        typed = drafts.from_draft(_EVERY_ITEM, submission["values"])
        # Choosing a gateway hides the typed filter, so an error in it could not be shown.
        asked = parse(_Question, typed | {"filter": None} if typed["gateway"] else typed)
        ids = [self._parent_id()]
        where = await matching.searchable(dict.fromkeys(ids), await _scope(asked))
        found, warning = await search.explained(
            ids, [asked.question or ""], limit=_LIMIT, mode=asked.mode, where=where
        )
        self.warning, self.tone = warning or "", "bad"
        if warning and await model_preparation():
            self.warning, self.tone = (
                t("The embedding model is not ready yet, so only words were matched."),
                "",
            )
        self.hits = [_summary(rank, hit) for rank, hit in enumerate(found, 1)]
        self.searched, self.form = bool(asked.question), submission["values"]


_NARROWING: list[fields.Item] = [
    fields.Choice("gateway", "Use the filter of a gateway", options=SearchTester.filtered),
    fields.When("gateway", "", [filter_fields.gateway_filter("filter")]),
    *filter_fields.VISITOR,
]
_EVERY_ITEM = [*_ITEMS, *_NARROWING]


async def _scope(asked: _Question) -> matching.Scope | None:
    filter = (
        (await gateways.get(asked.gateway)).parameters.knowledge_filter if asked.gateway else asked.filter
    )
    return scope_of(filter, asked.gateway or "", asked.user, asked.metadata)


def _summary(rank: int, hit: search.Hit) -> dict[str, str]:
    return {
        "id": hit.document.id,
        "title": f"{rank}. {hit.heading or hit.document.title or hit.document.name}",
        "source": hit.document.source or "",
        "content": hit.content,
        "score": t("Score {score:.2f}", score=hit.final),
        "words": t("Words {score:.2f}", score=hit.text_score),
        "meaning": "" if hit.similarity is None else t("Meaning {score:.2f}", score=hit.similarity),
        "rerank": "" if hit.rerank is None else t("Reranker {score:.2f}", score=hit.rerank),
    }


def _hit(hit: Any) -> rx.Component:
    return rx.el.li(
        rx.el.header(
            rx.el.div(
                rx.el.h2(parts.link(hit["title"], to=inside(f"/documents/{hit['id']}"))),
                parts.muted(hit["source"]),
            ),
            parts.actions(
                parts.badge(hit["score"], "good"),
                rx.cond(hit["rerank"], parts.badge(hit["rerank"])),
                rx.cond(hit["meaning"], parts.badge(hit["meaning"])),
                parts.badge(hit["words"]),
            ),
        ),
        rx.el.p(hit["content"], class_name="passage"),
        class_name="record",
    )


def _page() -> rx.Component:
    nothing = rx.cond(
        SearchTester.searched,
        parts.empty(
            "search", t("No passage matches"), t("The assistant would answer this without the collection.")
        ),
        parts.empty(
            "search", t("Try a question"), t("See which passages it finds, and how well each one scores.")
        ),
    )
    narrowing = rx.el.details(
        rx.el.summary(t("Try as a visitor")),
        parts.card(layouts.field_grid(_NARROWING)),
        class_name="as-visitor",
    )
    return framed(
        "/search",
        layouts.inline_form(_ITEMS, t("Search"), SearchTester.ask, below=[narrowing]),
        rx.cond(SearchTester.warning, parts.callout(rx.el.p(SearchTester.warning), tone=SearchTester.tone)),
        parts.listing(SearchTester.hits, _hit, nothing),
        on_tick=SearchTester.refresh,
    )


PAGES = [Page(f"{COLLECTION}/search", "Test search", _page, SearchTester.load)]
