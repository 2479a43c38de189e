"""Us, the LiteLLM proxy and a bare relay, in turn, before one provider: `python -m benchmarks.peers`."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import uvloop

from benchmarks import processes
from benchmarks.upstream import PATH
from tests.support.server import ROOT

LITELLM = "litellm[proxy]==1.108.22"
PLAIN, CHUNKS, AT_ONCE, GAP = 500, 200, 200, 0.01
SHARES = {
    "CPU per plain request, ms": 5,
    "CPU per stream, ms": 8,
    "Added to the first token, ms": 4,
    "Start to first answer, s": 4,
}
MEMORY = "Idle memory, MB"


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


async def measure(subject: Subject, provider_url: str) -> dict[str, float]:
    connector, timeout = aiohttp.TCPConnector(limit=0, keepalive_timeout=2), aiohttp.ClientTimeout(total=300)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        caller = Caller(session, f"http://127.0.0.1:{subject.port}", subject.model, subject.key)
        starts = []
        with ExitStack() as stack:
            # The first start may still compile bytecode, and the median passes it over.
            for _ in range(3):
                stack.close()
                started = time.perf_counter()
                pid = stack.enter_context(processes.running(subject.command, **subject.options))
                await first_answer(caller)
                starts.append(time.perf_counter() - started)
            await asyncio.sleep(3)
            figures = {
                "Start to first answer, s": statistics.median(starts),
                MEMORY: processes.megabytes(pid),
            }
            return figures | await under_load(caller, Caller(session, provider_url), pid)


async def first_answer(caller: Caller) -> None:
    async with asyncio.timeout(180):
        while True:
            with suppress(aiohttp.ClientConnectionError):
                await caller.ask(20)
                return
            await asyncio.sleep(0.02)


async def under_load(caller: Caller, direct: Caller, pid: int) -> dict[str, float]:
    async def spent_since(before: float) -> float:
        await asyncio.sleep(1)  # Work that follows the answers counts too.
        return (processes.cpu_seconds(pid) - before) * 1000

    for number in range(40):
        await caller.ask(20, stream=number % 2 == 0)
    before = processes.cpu_seconds(pid)
    for _ in range(PLAIN):
        await caller.ask(20)
    plain = await spent_since(before) / PLAIN
    pairs = [
        (await caller.ask(10, 0.002, stream=True), await direct.ask(10, 0.002, stream=True))
        for _ in range(100)
    ]
    through, alone = (statistics.median(times) for times in zip(*pairs, strict=True))
    before, started = processes.cpu_seconds(pid), time.perf_counter()
    await asyncio.gather(*(caller.ask(CHUNKS, GAP, stream=True) for _ in range(AT_ONCE)))
    return {
        "All streams done, s": time.perf_counter() - started,
        "CPU per plain request, ms": plain,
        "CPU per stream, ms": await spent_since(before) / AT_ONCE,
        "Added to the first token, ms": (through - alone) * 1000,
        "Memory after the streams, MB": processes.megabytes(pid),
    }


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
    if not (environment / "bin/litellm").exists():
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin/python", "-m", "pip", "install", "--quiet", LITELLM], check=True)
    model = {"model": "openai/bench", "api_base": f"{provider_url}/v1", "api_key": "the provider's key"}
    config = {
        "model_list": [{"model_name": "bench", "litellm_params": model}],
        "general_settings": {"master_key": "sk-bench"},
        "litellm_settings": {"telemetry": False},
    }
    with TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        port = processes.free_port()
        flags = f"--config config.yaml --host 127.0.0.1 --port {port} --num_workers 1 --telemetry False"
        offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_TELEMETRY": "False"}
        options = {"env": os.environ | offline, "cwd": folder, "stdout": output, "stderr": output}
        yield Subject([environment / "bin/litellm", *flags.split()], port, options=options)


def main() -> int:
    subjects = {"relay": relay, "litellm": litellm, "aivax": ours}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=subjects)
    parser.add_argument("--litellm-environment", type=Path, default=Path.home() / ".cache/aivax/litellm")
    arguments = parser.parse_args()
    results = {}
    with processes.upstream() as provider_url:
        for name in [arguments.only] if arguments.only else subjects:
            with subjects[name](provider_url, arguments.litellm_environment.absolute()) as subject:
                results[name] = uvloop.run(measure(subject, provider_url))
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
