"""The doctor's checks of hosted models: that they answer, take what we send, and are not about to end."""

import asyncio
from collections.abc import AsyncIterator

from aivax_app.core.errors import ProviderFailed
from aivax_app.gateway import gateways
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.trials import probe
from aivax_app.gateway.trials.conformance import Examination, Says, needs_tools
from aivax_app.health import models_in_use
from aivax_app.operations.findings import Finding
from aivax_app.providers import embeddings
from aivax_app.providers.usage import ledger

_AT_ONCE = 8
_CHECKS = {
    "plain answer": Examination.plain_answer,
    "tool round": Examination.tool_round,
    "parallel calls": Examination.parallel_calls,
    "cancelled call": Examination.cancelled_call,
    "image": Examination.image,
    "another provider's history": Examination.foreign_history,
}


async def examine(*, in_depth: bool) -> AsyncIterator[Finding]:
    sharing: dict[str, list[Gateway]] = {}
    for gateway in await gateways.list_all():
        sharing.setdefault(_what_is_sent(gateway.parameters), []).append(gateway)
    turns = asyncio.Semaphore(_AT_ONCE)

    async def ask(first: Gateway, *others: Gateway) -> list[Finding]:
        names = f"{first.name} and {len(others)} more" if others else first.name
        if first.parameters.is_integrated:
            return [Finding("ok", "Gateway", f"{names}: the built-in model, which is not started here.")]
        async with turns:
            return await (_in_depth if in_depth else _briefly)(first, names)

    for findings in await asyncio.gather(*(ask(*group) for group in sharing.values())):
        for finding in findings:
            yield finding
    if in_depth:
        limits = "Rate limits (429) and context overflow are not provoked on a real account."
        yield Finding("ok", "Providers", limits)
    yield await _embedding_model()
    for finding in await _ends():
        yield finding
    await ledger.flush()


def _what_is_sent(given: GatewayParameters) -> str:
    """Gateways that agree on this are checked once."""
    if given.is_integrated:
        return ""
    account = given.base_address, given.api_key, given.provider, given.provider_api, given.provider_headers
    tools = given.tools, given.actions, given.protocol_functions, given.sentinel_options, needs_tools(given)
    return repr((account, given.model_name, given.sampling(), given.model_inputs, tools))


async def _briefly(gateway: Gateway, names: str) -> list[Finding]:
    result = await probe.probe(gateway.parameters, gateway.id)
    answered = Finding("ok", "Gateway", f"{names}: the model answered in {result.elapsed_ms:,} ms.")
    troubles = [
        Finding(step.verdict, "Gateway", f"{names}: {step}") for step in result.steps if step.verdict != "ok"
    ]
    return [answered, *troubles] if result.ok else troubles


async def _in_depth(gateway: Gateway, names: str) -> list[Finding]:
    examination, findings = Examination(gateway.parameters, gateway.id), []
    for title, check in _CHECKS.items():
        if title == "image" and "Image" not in gateway.parameters.model_inputs:
            continue
        earlier = len(examination.steps)
        await examination.check(check)
        steps = examination.steps[earlier:]
        findings += [Finding(step.verdict, "Gateway", f"{names}, {title}: {step}") for step in steps]
        if any(step.verdict == "FAILED" for step in steps) and title == "plain answer":
            return findings
        if any(step.says is Says.TOOLS_REFUSED for step in steps):
            return [*findings, Finding("warning", "Gateway", f"{names}: the other checks were skipped.")]
    left_out = await probe.left_out(gateway.parameters)
    return findings + [Finding(step.verdict, "Gateway", f"{names}: {step}") for step in left_out]


async def _embedding_model() -> Finding:
    model = await embeddings.current()
    if model.is_built_in:
        return Finding("ok", "Embeddings", "The built-in model, which is not started here.")
    try:
        await embeddings.probe(model)
    except ProviderFailed as failure:
        return Finding("FAILED", "Embeddings", f"{model.model_name}: {failure.cause}")
    return Finding("ok", "Embeddings", f"{model.model_name} answers.")


async def _ends() -> list[Finding]:
    survey, turns = models_in_use.Survey(), asyncio.Semaphore(_AT_ONCE)

    async def ask(use: models_in_use.Use) -> models_in_use.Standing:
        async with turns:
            return await survey.standing(use, may_call=True)

    uses = await models_in_use.uses()
    standings = await asyncio.gather(*map(ask, uses))
    findings = [
        Finding("FAILED", "Models", standing.describe(use))
        for use, standing in zip(uses, standings, strict=True)
        if standing.is_trouble
    ]
    if findings or not uses:
        return findings
    text = f"None is known to end within {models_in_use.WARNING_DAYS} days."
    if unknown := sum(standing.state == "unknown" for standing in standings):
        text += f" For {unknown} of {len(uses)}, the provider did not say."
    return [Finding("ok", "Models", text)]
