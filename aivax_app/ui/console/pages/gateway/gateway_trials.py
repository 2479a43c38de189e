"""The parts of the gateway form that ask the provider: its list of models, and the connection test."""

from collections.abc import Iterable
from typing import Any

import reflex as rx

from aivax_app.core.errors import ProviderFailed
from aivax_app.gateway.trials import conformance
from aivax_app.gateway.trials.conformance import Step
from aivax_app.providers import model_lists
from aivax_app.providers.connection import Upstream
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gateway import gateway_advice, gateway_fields

_TONES = {"ok": "good", "warning": "warn", "FAILED": "bad"}


def worded(steps: Iterable[Step]) -> list[dict[str, str]]:
    return [
        {"tone": _TONES[step.verdict], "text": t(step.says.value, **step.values), "quote": step.quote}
        for step in steps
    ]


async def listed(target: Upstream) -> dict[str, Any]:
    """`models` for a choice, or else `steps` that say why there are none."""

    def none(text: str, quote: str = "") -> dict[str, Any]:
        return {"steps": [{"tone": "warn", "text": text, "quote": quote}]}

    if not model_lists.has_list(target):
        return none(t("Azure has no list of your deployments. Type the deployment's name as the model."))
    try:
        models = await model_lists.fetch(target)
    except ProviderFailed as failure:
        if failure.kind in ("key", "connection"):
            return {"steps": worded([conformance.failed(failure)])}
        return none(t("The provider gave no list. Type the model's name."), failure.cause)
    if not models:
        return none(t("The provider gave no list. Type the model's name."))
    options = [
        {
            "value": one.name,
            "label": f"{one.name} · {end}" if (end := gateway_advice.end_of(one.ends)) else one.name,
        }
        for one in models
    ]
    return {"models": [*options, {"value": "", "label": t("Another, typed above")}]}


def _steps(result: Any) -> rx.Component:
    def step(row: Any) -> rx.Component:
        said = rx.el.p(row["text"]), rx.cond(row["quote"], rx.el.p(row["quote"], class_name="quote"))
        return parts.callout(*said, tone=row["tone"])

    return rx.cond(result["steps"], rx.foreach(result["steps"].to(list[dict[str, str]]), step))


def model_list(result: Any, on_press: Any) -> rx.Component:
    choice = fields.Preset(
        gateway_fields.MODEL_NAME, "The provider's models", options=result["models"].to(list[dict[str, Any]])
    )
    return browser.Trial.create(
        rx.cond(result["models"], choice.render()),
        _steps(result),
        label=t("List the provider's models"),
        paths=gateway_fields.ACCOUNT,
        result=result,
        on_press=on_press,
    )


def connection_test(result: Any, on_press: Any) -> rx.Component:
    return browser.Trial.create(_steps(result), label=t("Test connection"), result=result, on_press=on_press)
