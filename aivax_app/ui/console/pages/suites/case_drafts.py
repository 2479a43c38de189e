"""Has a model draft cases from a collection, and lets the member review them before they are saved."""

import asyncio
from typing import Any
from uuid import uuid4

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.errors import AivaxError
from aivax_app.core.wire import invalid_field, parse
from aivax_app.evals import suites
from aivax_app.evals.case_sources import drafted_cases
from aivax_app.evals.case_sources.drafted_cases import Drafts, Wanted
from aivax_app.evals.cases import MAX_TEXT_LENGTH, NewCase
from aivax_app.gateway import gateways
from aivax_app.gateway.gateways import Gateway
from aivax_app.knowledge import collections
from aivax_app.knowledge.tables import Collection
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, costs, parts
from aivax_app.ui.console.forms import drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.suites.suite_frame import SUITE, InSuite, framed, options, require
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, needs, saves

_REFRESH_SECONDS = 0.5


class CaseDrafts(InSuite):
    collection_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    gateway_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    # `asking`, `writing` or `reviewing`.
    stage: rx.Field[str] = rx.field("")
    progress: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    remark: rx.Field[str] = rx.field("")
    _suite_id: str = ""
    _usual: dict[str, Any] = rx.field(default_factory=dict)  # pyright: ignore[reportAssignmentType]
    _wanted: Wanted | None = None
    _drafts: Drafts | None = None
    # Names the present drafting, so that an earlier one can tell that it was stopped.
    _ticket: str = ""

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        suite = await self._read_suite()
        if suite.id != self._suite_id:
            self._suite_id, self._ticket, self._drafts, self._wanted, self.remark = (
                suite.id,
                "",
                None,
                None,
                "",
            )
        held, every = await collections.list_all(), await gateways.list_all()
        self.collection_options, self.gateway_options = options(held), options(every)
        self._usual = _usual(held, every)
        self._present()

    @saves(Role.OPERATOR)
    async def ask(self, submission: dict[str, Any]) -> Any:
        typed = drafts.from_draft(_ASK, submission["values"])
        require(typed, "collectionId", t("Choose a collection."))
        require(typed, "aiGatewayId", t("Choose a gateway."))
        self._wanted, self._suite_id = parse(Wanted, typed), self._parent_id()
        self._ticket, self._drafts, self.remark = uuid4().hex, None, ""
        self.stage, self.progress = "writing", {"done": 0, "total": self._wanted.count}
        return CaseDrafts.write(self._ticket)

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def write(self, ticket: str) -> None:
        async with self:
            if not (self._wanted and ticket and ticket == self._ticket):
                return
            suite_id, wanted = self._suite_id, Wanted(**dict(self._wanted))
        latest = Drafts(excerpts=wanted.count)

        async def hear(so_far: Drafts) -> None:
            nonlocal latest
            latest = so_far

        task = asyncio.create_task(drafted_cases.write(suite_id, wanted, hear))
        try:
            while True:
                done, _ = await asyncio.wait([task], timeout=_REFRESH_SECONDS)
                async with self:
                    if self._ticket != ticket:
                        return
                    self._drafts = latest.model_copy(deep=True)
                    self.progress = {
                        "done": len(latest.items) + len(latest.failures),
                        "total": latest.excerpts,
                    }
                    if done:
                        self._finish(task.exception())
                        break
        finally:
            task.cancel()
        if not isinstance(task.exception(), AivaxError):
            task.result()

    @acts(Role.OPERATOR)
    async def stop(self) -> None:
        """Keeps the drafts so far."""
        if self._ticket:
            self._finish(None)

    @acts(Role.OPERATOR)
    async def discard(self) -> None:
        self._ticket, self._drafts, self.remark = "", None, ""
        self._present()

    @saves(Role.OPERATOR)
    async def accept(self, submission: dict[str, Any]) -> Any:
        rows = drafts.from_draft(_REVIEW, submission["values"])["drafts"]
        if not rows:
            raise invalid_field("drafts", t("No draft is left to add."))
        await suites.add_cases(self._parent_id(), [_case(at, row) for at, row in enumerate(rows)])
        self._drafts, self.remark = None, ""
        return self._leave(self.suite_address, t("Cases added: {count}", count=len(rows)))

    def _finish(self, error: BaseException | None) -> None:
        self._ticket = ""
        if isinstance(error, AivaxError):
            self.remark = t(error.message)
        elif error:
            self.remark = t("Something went wrong. The server's log has the cause.")
        elif self._drafts:
            self.remark = _remark(self._drafts)
        self._present()

    def _present(self) -> None:
        items = self._drafts.items if self._drafts else []
        self.stage = "writing" if self._ticket else "reviewing" if items else "asking"
        # The form is shared with other pages, to which the member may have gone meanwhile.
        if self._path() != f"{paths.TEST_SUITES}/{self._suite_id}/drafts":
            return
        if self.stage == "reviewing":
            rows = [{"question": one.question, "answer": one.answer, "from": one.document} for one in items]
            self.form = drafts.to_draft(_REVIEW, {"drafts": rows})
            return
        self.form = drafts.to_draft(_ASK, self._wanted.to_wire() if self._wanted else self._usual)


def _usual(held: list[Collection], every: list[Gateway]) -> dict[str, Any]:
    """The newest gateway that has knowledge, with its collection."""
    used = [(one.id, str(its)) for one in reversed(every) for its in one.parameters.knowledge_collections[:1]]
    newest = [(every[-1].id, held[-1].id)] if every and held else []
    gateway_id, collection_id = next(iter(used + newest), ("", ""))
    return {"aiGatewayId": gateway_id, "collectionId": collection_id, "count": 10}


def _case(at: int, row: dict[str, Any]) -> NewCase:
    for name in ("question", "answer"):
        if not row[name]:
            raise invalid_field(f"drafts.{at}.{name}", t("This field is required."))
        if len(row[name]) > MAX_TEXT_LENGTH:
            raise invalid_field(f"drafts.{at}.{name}", f"Use at most {MAX_TEXT_LENGTH:,} characters.")
    return drafted_cases.case_of(row["question"], row["answer"])


def _remark(written: Drafts) -> str:
    cost = t("Cost: {amount}.", amount=costs.money(written.cost)) if written.cost else ""
    if not written.failures:
        return cost
    lacking = t("Excerpts that gave no draft: {count}.", count=len(written.failures))
    return f"{lacking} {t(written.failures[0])} {cost}".strip()


_ASK = [
    fields.Choice("collectionId", "Collection", options=CaseDrafts.collection_options, half=True),
    fields.Choice("aiGatewayId", "Written by the model of", options=CaseDrafts.gateway_options, half=True),
    fields.Integer(
        "count", "How many", "One call to the model each. A small collection gives fewer.", blank=10
    ),
]
_DRAFT = [
    fields.Area("question", "Question", half=True, look="short"),
    fields.Area("answer", "Expected answer", half=True, look="short"),
    fields.Text("from", "Drafted from", look="origin", attributes={"readOnly": True, "tabIndex": -1}),
]
_REVIEW = [
    fields.Rows(
        "drafts",
        "Drafts, written by a model",
        "Check each against what you know. Correct or remove it: nothing is saved yet.",
        items=_DRAFT,
        add="Add a question",
        remove="Remove draft",
    )
]


def _page() -> rx.Component:
    about = parts.muted(
        t("A model reads excerpts of a collection, and writes a question and its answer for each.")
    )
    remark = CaseDrafts.remark
    failure = rx.cond(remark, parts.callout(remark, tone="bad"))
    asking = layouts.request_form(_ASK, t("Write drafts"), CaseDrafts.ask, about, failure)
    done, total = CaseDrafts.progress["done"].to(int), CaseDrafts.progress["total"].to(int)
    writing = parts.card(
        rx.el.div(
            rx.el.p(t("Writing drafts: {done} of {total}", done=done, total=total), role="status"),
            parts.button(t("Stop"), CaseDrafts.stop),
            class_name="spread",
        ),
        rx.el.progress(value=done, max=total, aria_label=t("Progress")),
    )
    discard = parts.confirm(
        t("Discard the drafts"), t("Discard these drafts?"), t("None of them is saved."), CaseDrafts.discard
    )
    reviewing = layouts.draft(
        rx.cond(remark, parts.callout(remark)),
        layouts.field_grid(_REVIEW),
        rx.el.div(discard, browser.Submit.create(label=t("Add to the suite")), class_name="spread"),
        on_save=CaseDrafts.accept,
        leave_warning=t("Leave without saving your changes?"),
        class_name="card stack",
        key="review",
    )
    nowhere = parts.empty(
        "library",
        t("No collections yet"),
        t("Drafts are written from the documents of a collection."),
        parts.link_button(t("Knowledge"), paths.KNOWLEDGE),
    )
    first = rx.cond(CaseDrafts.collection_options.length() > 0, asking, nowhere)
    return framed(
        "/drafts", rx.match(CaseDrafts.stage, ("writing", writing), ("reviewing", reviewing), first)
    )


PAGES = [Page(f"{SUITE}/drafts", "Test suite", _page, CaseDrafts.load)]
