"""The console's "test connection": a streamed tool round, with settings that may not be saved yet."""

from dataclasses import dataclass

from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.trials.conformance import Examination, Says, Step
from aivax_app.providers import notices


@dataclass(frozen=True)
class Probe:
    ok: bool
    text: str
    """The model's reply, or the cause of the failure. For staff only."""
    elapsed_ms: int
    steps: tuple[Step, ...] = ()


async def probe(parameters: GatewayParameters, gateway_id: str = "") -> Probe:
    """For the built-in model this first waits for its download; follow that in `chat_model.status`."""
    examination = Examination(parameters, gateway_id)
    await examination.check(Examination.tool_round)
    steps = examination.steps
    if failure := next((step for step in steps if step.verdict == "FAILED"), None):
        return Probe(False, failure.quote or str(failure), examination.elapsed_ms, tuple(steps))
    return Probe(True, examination.reply, examination.elapsed_ms, (*steps, *await left_out(parameters)))


async def left_out(parameters: GatewayParameters) -> list[Step]:
    if parameters.is_integrated:
        return []
    return [
        Step(
            "warning",
            Says.LEFT_OUT,
            notice.cause if notice.kind == "refused" else "",
            {"setting": notice.setting},
        )
        for notice in await notices.of(parameters.upstream(), parameters.sampling())
    ]
