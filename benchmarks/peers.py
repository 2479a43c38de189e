"""Us, the LiteLLM proxy and a bare relay, in turn, before one provider: `python -m benchmarks.peers`."""

import argparse
import asyncio
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import uvloop

from benchmarks import processes
from benchmarks.upstream import PATH
from tests.support.far_ends import litellm_proxy
from tests.support.servers.server import ROOT

ROUNDS, PLAIN, CHUNKS, AT_ONCE, GAP = 5, 300, 200, 200, 0.01
PLAIN_CPU = "CPU per plain request, ms"
STREAM_CPU = "CPU per stream, ms"
FIRST_TOKEN = "Added to the first token, ms"
START = "Start to first answer, s"
MEMORY = "Idle memory, MB"
SHARES = {PLAIN_CPU: 5, STREAM_CPU: 8, FIRST_TOKEN: 4, START: 4}


@dataclass
class Subject:
    command: list[object]
    port: int
    model: str = "bench"
    key: str = "sk-bench"
    options: dict = field(default_factory=dict)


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

    async def warm_up(self) -> None:
        for number in range(40):
            await self._caller.ask(20, stream=number % 2 == 0)

    async def plain(self) -> None:
        before = processes.cpu_seconds(self._pid)
        for _ in range(PLAIN):
            await self._caller.ask(20)
        self.samples[PLAIN_CPU].append(await self._spent_since(before) / PLAIN)

    async def first_token(self) -> None:
        for _ in range(20):
            through, alone = [await one.ask(10, 0.002, stream=True) for one in (self._caller, self._direct)]
            self.samples[FIRST_TOKEN].append((through - alone) * 1000)

    async def streams(self) -> None:
        before, started = processes.cpu_seconds(self._pid), time.perf_counter()
        await asyncio.gather(*(self._caller.ask(CHUNKS, GAP, stream=True) for _ in range(AT_ONCE)))
        self.samples["All streams done, s"].append(time.perf_counter() - started)
        self.samples[STREAM_CPU].append(await self._spent_since(before) / AT_ONCE)
        self.samples["Memory after the streams, MB"].append(processes.megabytes(self._pid))

    async def _spent_since(self, before: float) -> float:
        await asyncio.sleep(1)  # Work that follows the answers counts too.
        return (processes.cpu_seconds(self._pid) - before) * 1000


async def measure(subjects: dict[str, Subject], provider_url: str) -> dict[str, dict[str, float]]:
    """Subjects take turns at every step, so that a change in the machine's speed reaches them all."""
    steps = [
        *[Trial.start] * ROUNDS,
        Trial.idle,
        Trial.warm_up,
        *[Trial.plain, Trial.first_token] * ROUNDS,
        Trial.streams,
    ]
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
def ours(provider_url: str, _: Path) -> Iterator[Subject]:
    with (
        processes.aivax(provider_url) as (server, gateway_id),
        (server.folder / "output").open("w") as output,
    ):
        server.stop()
        command = [sys.executable, "-m", "aivax_app", "serve", "--port", server.port]
        options = {"env": server.env, "cwd": server.folder, "stdout": output, "stderr": output}
        yield Subject(command, server.port, gateway_id, server.key, options)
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


def main() -> int:
    subjects = {"relay": relay, "litellm": litellm, "aivax": ours}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=subjects)
    parser.add_argument("--litellm-environment", type=Path, default=litellm_proxy.ENVIRONMENT)
    arguments = parser.parse_args()
    environment = arguments.litellm_environment.absolute()
    with processes.upstream() as provider_url, ExitStack() as stack:
        chosen = {
            name: stack.enter_context(subjects[name](provider_url, environment))
            for name in ([arguments.only] if arguments.only else subjects)
        }
        results = uvloop.run(measure(chosen, provider_url))
    print(" " * 32 + "".join(f"{name:>10}" for name in results))
    for figure in next(iter(results.values())):
        print(f"{figure:<32}" + "".join(f"{one[figure]:>10.2f}" for one in results.values()))
    if arguments.only:
        return 0
    print()
    targets = {figure: round(results["litellm"][figure] / share, 2) for figure, share in SHARES.items()}
    met = [
        processes.report(name, results["aivax"][name], most)
        for name, most in (targets | {MEMORY: 200}).items()
    ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
