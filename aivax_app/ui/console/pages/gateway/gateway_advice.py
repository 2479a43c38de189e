"""Hints and warnings beside a gateway's settings, for its provider and model. No provider is called."""

from datetime import date

from pydantic.alias_generators import to_camel

from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.health import models_in_use
from aivax_app.media import speech
from aivax_app.providers import notices
from aivax_app.providers.connection import Upstream
from aivax_app.providers.usage import prices
from aivax_app.ui.console.language import t

Notes = dict[str, dict[str, str]]
"""By a field's path, a `text` and its `tone`."""

_INPUTS = {"Image": "Images", "Audio": "Audio", "Video": "Video", "File": "PDF files"}


async def notes_on(parameters: GatewayParameters) -> Notes:
    if parameters.is_integrated or not parameters.model_name:
        return {}
    target = parameters.upstream()
    warnings = {
        to_camel(notice.setting): _left_out(notice)
        for notice in await notices.of(target, parameters.sampling())
    }
    warnings |= _about_profile(parameters, target) | {"modelName": _about_end(target)}
    if name := parameters.transcription.model_name:
        warnings["transcription.modelName"] = _about_end(
            speech.remote(parameters.transcription, name, parameters)
        )
    facts = await _about_prices(target)
    if parameters.provider == "Auto":
        facts["provider"] = (
            t("This address is not one that we know, so no provider's rules apply.")
            if target.profile.name == "Generic"
            else t("By this address, the rules of {name} apply.", name=target.profile.name)
        )
    return {
        f"parameters.{path}": {"text": text, "tone": tone}
        for tone, texts in (("", facts), ("warn", warnings))
        for path, text in texts.items()
        if text
    }


def end_of(ends: date | None) -> str:
    """Says when a model is retired. Empty if no date has been announced."""
    if ends is None:
        return ""
    has_ended = models_in_use.by_date(ends).state == "gone"
    return t("Ended on {date}." if has_ended else "Ends on {date}.", date=ends.isoformat())


def _about_end(target: Upstream) -> str:
    ends = end_of(models_in_use.announced_end(target))
    return ends and f"{ends} {t('Choose another model.')}"


def _left_out(notice: notices.Notice) -> str:
    if notice.kind == "unsupported":
        return t("This model does not take this setting, so it is left out.")
    return t("The provider refused this setting, so it is left out: {cause}", cause=notice.cause)


def _about_profile(parameters: GatewayParameters, target: Upstream) -> dict[str, str]:
    profile, found = target.profile, {}
    if dropped := [t(_INPUTS[kind]) for kind in parameters.model_inputs if kind in profile.drops_inputs]:
        found["modelInputs"] = t(
            "{name} ignores these, so the model gets them as text: {kinds}.",
            name=profile.name,
            kinds=", ".join(dropped),
        )
    if profile.cuts_prompt_at and not parameters.context_maximum_size:
        found["baseAddress"] = found["contextMaximumSize"] = t(
            "{name} silently cuts a prompt at {tokens} tokens by default. "
            "Raise its context length, and enter the same number as “Context size”.",
            name=profile.name,
            tokens=f"{profile.cuts_prompt_at:,}",
        )
    return found


async def _about_prices(target: Upstream) -> dict[str, str]:
    published = await prices.published(target)
    if published is None:
        return {"prices.input": t("No published price is known for this model.")}
    return {
        f"prices.{to_camel(name)}": t(
            "Published: ${price:.2f}" if round(price, 2) == price else "Published: ${price:g}", price=price
        )
        for name, price in published
        if price is not None
    }
