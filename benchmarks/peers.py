"""Us, the LiteLLM proxy and a bare relay, in turn, before one provider: `python -m benchmarks.peers`."""

import argparse
import asyncio
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import uvloop

from benchmarks import processes
from benchmarks.upstream import PATH
from benchmarks.visitor import Visitor
from tests.support.far_ends import litellm_proxy
from tests.support.servers.server import GATEWAYS, ROOT, data

ROUNDS, SHORT_WORDS, WORDS, AT_ONCE, GAP = 5, 20, 200, 200, 0.01
SHORT_CPU = "CPU per plain answer of 20 words, ms"
LONG_CPU = "CPU per plain answer of 200 words, ms"
BURST_CPU = "  with no gaps, one at a time, ms"
LONE_CPU = "  with gaps, one at a time, ms"
STREAM_CPU = "CPU per stream, ms"
FIRST_TOKEN = "Added to the first token, ms"
START = "Start to first answer, s"
MEMORY = "Idle memory, MB"
CHAT_MEMORY = "Idle memory after a chat turn, MB"
SHARES = {SHORT_CPU: 4, LONG_CPU: 4, BURST_CPU: 4, STREAM_CPU: 15, FIRST_TOKEN: 4, START: 4}
MOST_MEGABYTES = {MEMORY: 200, CHAT_MEMORY: 200}


@dataclass
class Subject:
    command: list[object]
    port: int
    model: str = "bench"
    key: str = "sk-bench"
    options: dict = field(default_factory=dict)
    talk_url: str | None = None


class Caller:
    def __init__(self, session: aiohttp.ClientSession, url: str, model: str = "bench", key: str = "") -> None:
        self._session, self._url, self._model = session, url + PATH, model
        self._headers = {"Authorization": f"Bearer {key}"}

    async def ask(self, words: int, gap: float = 0, *, stream: bool = False) -> float:
        """Checks that the whole answer came, and returns the seconds until its first word."""
        messages = [{"role": "user", "content": f"{words} {gap} Where do ferns grow?"}]
        body = {"model": self._model, "messages": messages, "stream": stream}
        started, first, heard = time.perf_counter(), 0.0, bytearray()
        async with self._session.post(self._url, json=body, headers=self._headers) as reply:
            reply.raise_for_status()
            async for chunk in reply.content.iter_any():
                heard += chunk
                if not first and b"Ferns" in heard:
                    first = time.perf_counter() - started
        assert heard.count(b"winter") == words // 10, heard[-500:]
        return first


class Trial:
    """One subject's process, and the samples taken of it."""

    def __init__(self, subject: Subject, session: aiohttp.ClientSession, provider_url: str) -> None:
        self._subject, self._process, self._pid = subject, ExitStack(), 0
        self._caller = Caller(session, f"http://127.0.0.1:{subject.port}", subject.model, subject.key)
        self._session = session
        self._direct = Caller(session, provider_url)
        self.samples: dict[str, list[float]] = defaultdict(list)

    def close(self) -> None:
        self._process.close()

    async def start(self) -> None:
        self.close()
        started = time.perf_counter()
        running = processes.running(self._subject.command, **self._subject.options)
        self._pid = self._process.enter_context(running)
        await first_answer(self._caller)
        self.samples[START].append(time.perf_counter() - started)

    async def idle(self) -> None:
        await asyncio.sleep(3)
        self.samples[MEMORY].append(processes.megabytes(self._pid))

    async def chat(self) -> None:
        """A visitor loads the chat page, and stays after one answer."""
        if not (address := self._subject.talk_url):
            return
        async with self._session.get(address) as page:
            page.raise_for_status()
        visitor = await Visitor(self._session, address).arrive()
        await visitor.ask(WORDS, GAP)
        await asyncio.sleep(3)
        self.samples[CHAT_MEMORY].append(processes.megabytes(self._pid))
        await visitor.leave()

    async def warm_up(self) -> None:
        for number in range(40):
            await self._caller.ask(SHORT_WORDS, stream=number % 2 == 0)

    async def short(self) -> None:
        await self._in_turn(SHORT_CPU, 200, SHORT_WORDS)

    async def burst(self) -> None:
        await self._in_turn(BURST_CPU, 200, WORDS)

    async def lone(self) -> None:
        await self._in_turn(LONE_CPU, 10, WORDS, GAP)

    async def long(self) -> None:
        await self._at_once(LONG_CPU, "All plain answers done, s", stream=False)

    async def streams(self) -> None:
        await self._at_once(STREAM_CPU, "All streams done, s", stream=True)
        self.samples["Memory after the streams, MB"].append(processes.megabytes(self._pid))

    async def first_token(self) -> None:
        for _ in range(20):
            through, alone = [await one.ask(10, 0.002, stream=True) for one in (self._caller, self._direct)]
            self.samples[FIRST_TOKEN].append((through - alone) * 1000)

    async def _in_turn(self, figure: str, count: int, words: int, gap: float = 0) -> None:
        before, started = processes.cpu_seconds(self._pid), time.perf_counter()
        for _ in range(count):
            await self._caller.ask(words, gap)
        if gap:
            self.samples["  each done in, s"].append((time.perf_counter() - started) / count)
        self.samples[figure].append(await self._spent_since(before) / count)

    async def _at_once(self, figure: str, duration: str, *, stream: bool) -> None:
        before, started = processes.cpu_seconds(self._pid), time.perf_counter()
        await asyncio.gather(*(self._caller.ask(WORDS, GAP, stream=stream) for _ in range(AT_ONCE)))
        seconds = time.perf_counter() - started
        self.samples[figure].append(await self._spent_since(before) / AT_ONCE)
        self.samples[duration].append(seconds)

    async def _spent_since(self, before: float) -> float:
        await asyncio.sleep(1)  # Work that follows the answers counts too.
        return (processes.cpu_seconds(self._pid) - before) * 1000


Step = Callable[[Trial], Awaitable[None]]
_COLD: dict[str, list[Step]] = {"start": [Trial.start] * (ROUNDS - 1), "memory": [Trial.idle, Trial.chat]}
_WARM: dict[str, list[Step]] = {
    "short": [Trial.short] * ROUNDS,
    "long": [Trial.long] * ROUNDS,
    "burst": [Trial.burst] * ROUNDS,
    "lone": [Trial.lone],
    "first-token": [Trial.first_token] * ROUNDS,
    "stream": [Trial.streams],
}
MEASURES = [*_COLD, *_WARM]


async def measure(
    subjects: dict[str, Subject], provider_url: str, measures: Collection[str] = MEASURES
) -> dict[str, dict[str, float]]:
    """Subjects take turns at every step, so that a change in the machine's speed reaches them all."""
    cold, warm = (
        [step for name, steps in group.items() if name in measures for step in steps]
        for group in (_COLD, _WARM)
    )
    steps = [Trial.start, *cold, *([Trial.warm_up, *warm] if warm else [])]
    connector, timeout = aiohttp.TCPConnector(limit=0, keepalive_timeout=2), aiohttp.ClientTimeout(total=300)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        with ExitStack() as stack:
            trials = {
                name: stack.enter_context(closing(Trial(subject, session, provider_url)))
                for name, subject in subjects.items()
            }
            for step in steps:
                for trial in trials.values():
                    await step(trial)
    return {
        name: {figure: statistics.median(samples) for figure, samples in trial.samples.items()}
        for name, trial in trials.items()
    }


async def first_answer(caller: Caller) -> None:
    async with asyncio.timeout(180):
        while True:
            with suppress(aiohttp.ClientConnectionError):
                await caller.ask(20)
                return
            await asyncio.sleep(0.02)


@contextmanager
def relay(provider_url: str, _: Path) -> Iterator[Subject]:
    port = processes.free_port()
    yield Subject(
        [sys.executable, "-m", "benchmarks.upstream", port, provider_url], port, options={"cwd": ROOT}
    )


@contextmanager
def ours(provider_url: str, _: Path, **parameters: object) -> Iterator[Subject]:
    with (
        processes.aivax(provider_url) as (server, gateway_id),
        (server.folder / "output").open("w") as output,
    ):
        data(server.api.patch(f"{GATEWAYS}/{gateway_id}", json={"parameters": parameters}))
        talk_url = server.session(server.client(gateway_id)).talk_url
        server.stop()
        command = [sys.executable, "-m", "aivax_app", "serve", "--port", server.port]
        options = {"env": server.env, "cwd": server.folder, "stdout": output, "stderr": output}
        yield Subject(command, server.port, gateway_id, server.key, options, talk_url)
        assert server.start().logs(gatewayId=gateway_id), "The conversations were not logged."


@contextmanager
def litellm(provider_url: str, environment: Path) -> Iterator[Subject]:
    if not litellm_proxy.is_installed(environment):
        litellm_proxy.install(environment)
    model = {"model": "openai/bench", "api_base": f"{provider_url}/v1", "api_key": "the provider's key"}
    with TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        port = processes.free_port()
        command, env = litellm_proxy.launch(environment, folder, port, "sk-bench", {"bench": model})
        yield Subject(command, port, options={"env": env, "cwd": folder, "stdout": output, "stderr": output})


def show(results: dict[str, dict[str, float]]) -> None:
    print(" " * 40 + "".join(f"{name:>12}" for name in results))
    for figure in max(results.values(), key=len):
        cells = (f"{one[figure]:>12.2f}" if figure in one else " " * 12 for one in results.values())
        print(f"{figure:<40}" + "".join(cells))
    print()


def main() -> int:
    unstreamed = partial(ours, providerStreamsAlways=False)
    subjects = {"relay": relay, "litellm": litellm, "aivax": ours, "unstreamed": unstreamed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=subjects, nargs="+", default=list(subjects))
    parser.add_argument("--measures", choices=MEASURES, nargs="+", default=MEASURES)
    parser.add_argument("--litellm-environment", type=Path, default=litellm_proxy.ENVIRONMENT)
    arguments = parser.parse_args()
    environment = arguments.litellm_environment.absolute()
    with processes.upstream() as provider_url, ExitStack() as stack:
        chosen = {
            name: stack.enter_context(subjects[name](provider_url, environment)) for name in arguments.only
        }
        results = uvloop.run(measure(chosen, provider_url, arguments.measures))
    show(results)
    measured, theirs = results.get("aivax", {}), results.get("litellm", {})
    shares = {
        figure: round(theirs[figure] / share, 2) for figure, share in SHARES.items() if figure in theirs
    }
    met = [
        processes.report(figure, measured[figure], most)
        for figure, most in (shares | MOST_MEGABYTES).items()
        # One start is no median.
        if figure in measured and (figure != START or "start" in arguments.measures)
    ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
