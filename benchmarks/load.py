"""One process under load, through its chat: `python -m benchmarks.load [crowd socket long overload soak]`."""

import argparse
import asyncio
import random
import resource
import sqlite3
import statistics
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import islice, product

import aiohttp
import uvloop

from aivax_app.ui.markdown import render_markdown
from benchmarks import processes
from benchmarks.peers import Caller
from benchmarks.processes import report
from benchmarks.upstream import answer_of
from benchmarks.visitor import Answer, Visitor
from tests.support.servers.server import CLIENTS, Server

VISITORS, WORDS, GAP = 2000, 200, 0.02
CROWDS = (100, 200, 300)
ANSWER_BYTES = 8400
IDEAL_SECONDS = WORDS * GAP
UNLIMITED = {"maxMessages": 2000, "messagesPerHour": 10_000}


class Site:
    def __init__(
        self, server: Server, gateway_id: str, http: aiohttp.ClientSession, client_id: str = ""
    ) -> None:
        self.server, self.pid, self._http = server, server.process.pid, http
        self._client_id = client_id or server.client(gateway_id, UNLIMITED)
        self.backend = Caller(http, server.url, gateway_id, server.key)

    async def visitor(self) -> Visitor:
        address = f"{self.server.url}{CLIENTS}/{self._client_id}/sessions"
        async with self._http.post(address, json={}, headers={"x-api-key": self.server.key}) as made:
            talk_url = (await made.json())["data"]["talkUrl"]
        return await Visitor(self._http, talk_url).arrive()

    async def visitors(self, count: int) -> list[Visitor]:
        return [
            one
            for _ in range(count // 20)
            for one in await asyncio.gather(*(self.visitor() for _ in range(20)))
        ]

    def stored_bytes(self) -> int:
        with closing(sqlite3.connect(self.server.data_dir / "aivax.sqlite3")) as database:
            pages = "(page_count - freelist_count) * page_size"
            tables = "pragma_page_count, pragma_freelist_count, pragma_page_size"
            return database.execute(f"SELECT {pages} FROM {tables}").fetchone()[0]


async def ask_together(visitors: list[Visitor], spread: float, pids: list[int]) -> tuple[float, float]:
    """Prints a round, and returns its slowest answer over the ideal, and its fewest updates a second.

    The questions come within `spread` seconds, and all the answers overlap. `pids` are the visitors' servers.
    """

    async def ask(one: Visitor, delay: float) -> Answer:
        await asyncio.sleep(delay)
        return await one.ask(WORDS, GAP)

    count, before = len(visitors), sum(map(processes.cpu_seconds, pids))
    answers = await asyncio.gather(*(ask(one, spread * at / count) for at, one in enumerate(visitors)))
    spent = (sum(map(processes.cpu_seconds, pids)) - before) * 1000 / count
    slowest = max(answer.seconds for answer in answers) / IDEAL_SECONDS
    rates = [answer.updates_per_second for answer in answers]
    firsts = [answer.first_words_seconds for answer in answers]
    print(
        f"{count} answers asked within {spread} s, none failed: slowest {slowest:.2f} of its ideal duration; "
        f"updates a second: median {statistics.median(rates):.1f}, fewest {min(rates):.1f}, "
        f"longest pause {max(answer.longest_pause_seconds for answer in answers):.2f} s; "
        f"first words: median {statistics.median(firsts):.2f} s, last {max(firsts):.2f} s; "
        f"{spent:.1f} CPU-ms each",
        flush=True,
    )
    return slowest, min(rates)


async def crowd(site: Site) -> list[bool]:
    await (await site.visitor()).ask(WORDS)
    alone = processes.megabytes(site.pid)
    everyone = await site.visitors(VISITORS)
    together = processes.megabytes(site.pid)
    print(f"{VISITORS} visitors: {together:.0f} MB, {(together - alone) * 1000 / VISITORS:.0f} kB each")
    waiting, met = iter(everyone), []
    for count, spread in product(CROWDS, (0, 2)):
        slowest, rate = await ask_together(list(islice(waiting, count)), spread, [site.pid])
        met.append(report("  Slowest, over its ideal duration", slowest, 1.5))
        met.append(
            report("  Seconds between updates, for the worst-served visitor", 1 / max(rate, 0.01), 0.25)
        )
    return [*met, report("Visitors disconnected", sum(not one.is_connected for one in everyone), 0)]


async def socket(site: Site) -> list[bool]:
    """All the bytes of a socket, from a question until its answer of 8.4 kB is stored."""

    async def bytes_of(one: Visitor, shape: str) -> float:
        words = next(number for number in range(10_000) if len(answer_of(number, shape)) >= ANSWER_BYTES)
        answer = await one.ask(words, GAP, shape)
        assert one.last_html == render_markdown(answer_of(words, shape))
        return answer.socket_bytes / 1000

    first, second, late = [await site.visitor() for _ in range(3)]
    for _ in range(100):
        await late.ask(50)
    cases = {
        "Paragraphs, lists, tables and code, kB": bytes_of(first, "markdown"),
        "One long paragraph, kB": bytes_of(second, "paragraph"),
        "The first again, after 200 messages, kB": bytes_of(late, "markdown"),
    }
    sizes = await asyncio.gather(*cases.values())
    return [report(name, size, 40) for name, size in zip(cases, sizes, strict=True)]


async def long(site: Site) -> list[bool]:
    """Twenty sessions grow side by side. Their turns come one at a time while they are measured."""
    everyone, messages = await site.visitors(20), 0
    cpu, stored = {}, {0: site.stored_bytes()}
    for mark in (10, 250, 500):
        while messages < mark - 2:
            await asyncio.gather(*(one.ask(50) for one in everyone))
            messages += 2
        before = processes.cpu_seconds(site.pid)
        for one in everyone * 2:
            await one.ask(50)
        messages += 4
        cpu[mark] = (processes.cpu_seconds(site.pid) - before) * 1000 / 40
        earlier = max(stored)
        stored[messages] = site.stored_bytes()
        each = (stored[messages] - stored[earlier]) / (messages - earlier) / 20
        print(
            f"Message {mark}: {cpu[mark]:.1f} CPU-ms a turn; {each:.0f} bytes a message since the last mark"
        )
    _, start, middle, end = stored
    early = (stored[middle] - stored[start]) / (middle - start)
    return [
        report("CPU of a turn at message 500, over one at message 10", cpu[500] / cpu[10], 3),
        report(
            "Bytes a message in the second half, over the first",
            (stored[end] - stored[middle]) / (end - middle) / early,
            1.1,
        ),
    ]


async def overload(site: Site) -> list[bool]:
    """500 streams a second for ten seconds, each lasting four: four times what the process admits."""
    outcomes: dict[int, list[float]] = {200: [], 503: []}

    async def call(delay: float) -> None:
        await asyncio.sleep(delay)
        started, status = time.perf_counter(), 200
        try:
            await site.backend.ask(40, 0.1, stream=True)
        except aiohttp.ClientResponseError as error:
            status = error.status
        outcomes[status].append(time.perf_counter() - started)

    await site.backend.ask(10)
    await asyncio.gather(*(call(number / 500) for number in range(5000)))
    await site.backend.ask(10)
    for status, times in outcomes.items():
        print(
            f"Status {status}: {len(times)} requests, "
            f"median {statistics.median(times):.3f} s, slowest {max(times):.3f} s"
        )
    return [report("Slowest refusal, s", max(outcomes[503]), 1)]


async def soak(site: Site, minutes: int = 10) -> list[bool]:
    """Visitors come, talk and leave, some in mid-answer, while a backend asks for completions."""
    chance, done = random.Random(1), Counter[str]()

    async def visit() -> None:
        one = await site.visitor()
        for _ in range(chance.randint(0, 3)):
            await one.ask(100, GAP)
            done["turns"] += 1
        if chance.random() < 0.3:
            asking = asyncio.create_task(one.ask(100, GAP))
            await asyncio.sleep(0.5)
            asking.cancel()
        await one.leave()
        done["visits"] += 1

    async def call() -> None:
        await site.backend.ask(50, GAP, stream=chance.random() < 0.3)
        await asyncio.sleep(0.2)
        done["completions"] += 1

    async def repeat(work) -> None:  # noqa: ANN001
        while len(memory) < minutes:
            await work()

    memory: list[float] = []
    async with asyncio.TaskGroup() as group:
        for work in [visit] * 20 + [call] * 10:
            group.create_task(repeat(work))
        for _ in range(minutes):
            await asyncio.sleep(60)
            memory.append(processes.megabytes(site.pid))
    print(f"MB each minute: {' '.join(f'{one:.0f}' for one in memory)}; {dict(done)}")
    return [report("Memory at the end, over that after three minutes", memory[-1] / memory[2], 1.05)]


async def run(name: str, server: Server, gateway_id: str) -> list[bool]:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2)) as http:
        return await SCENES[name](Site(server, gateway_id, http))


SCENES = {scene.__name__: scene for scene in (crowd, socket, long, overload, soak)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", choices=[*SCENES, []], default=[], metavar="scene")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
    met: list[bool] = []
    for name in parser.parse_args().scenes or SCENES:
        with processes.upstream() as provider_url, processes.aivax(provider_url) as (server, gateway_id):
            met += uvloop.run(run(name, server, gateway_id))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
