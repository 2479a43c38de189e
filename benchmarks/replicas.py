"""What an answer costs each part of a cluster: `python -m benchmarks.replicas [1 2 10]`.

It starts its own PostgreSQL and Redis, so it needs their programs, as the tests of replicas do.
"""

import argparse
import asyncio
import os
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

import aiohttp
import psutil
import psycopg
import uvloop
from redis import Redis

from benchmarks import processes
from benchmarks.load import GAP, IDEAL_SECONDS, UNLIMITED, WORDS, Site
from benchmarks.visitor import Answer, Visitor
from tests.support.servers.replicas import Cluster, cluster_of

ANSWERS, SPREAD_SECONDS = 200, 2
_CONNECTIONS = (
    "SELECT count(*) - 1, array_agg(left(query, 60)) FILTER (WHERE wait_event_type = 'Lock') "
    "FROM pg_stat_activity WHERE backend_type = 'client backend'"
)


class Meter:
    def __init__(self, cluster: Cluster) -> None:
        assert cluster.postgres
        assert cluster.redis
        self._pids = {number: one.process.pid for number, one in enumerate(cluster.replicas)}
        self._pids |= {"PostgreSQL": cluster.postgres.pid, "Redis": cluster.redis.pid}
        self._redis = Redis.from_url(cluster.redis.url)
        self._postgres = psycopg.connect(cluster.postgres.url, autocommit=True)
        self.blocked: Counter[str] = Counter()
        """How often each statement was seen waiting for a lock."""

    def read(self) -> Counter:
        """Each process's milliseconds of CPU, and the kilobytes that Redis has sent."""
        used = {name: processes.cpu_seconds(pid) * 1000 for name, pid in self._pids.items()}
        return Counter(used | {"kB": self._redis.info("stats")["total_net_output_bytes"] / 1000})

    def connections(self) -> tuple[int, int]:
        """How many are open, and how many of them wait for a lock."""
        [(opened, waiting)] = self._postgres.execute(_CONNECTIONS)
        self.blocked.update(waiting or ())
        return opened, len(waiting or ())


async def _round(visitors: list[Visitor], meter: Meter) -> tuple[list[Answer], Counter, tuple[int, int]]:
    """The answers that came whole, the cost of each question, and the most connections seen."""

    async def ask(one: Visitor, delay: float) -> Answer:
        await asyncio.sleep(delay)
        return await one.ask(WORDS, GAP)

    before, seen = meter.read(), []
    questions = (ask(one, SPREAD_SECONDS * at / len(visitors)) for at, one in enumerate(visitors))
    asking = asyncio.gather(*questions, return_exceptions=True)
    while not (await asyncio.wait([asking], timeout=0.25))[0]:
        seen.append(await asyncio.to_thread(meter.connections))
    each = Counter({name: used / len(visitors) for name, used in (meter.read() - before).items()})
    most = max(opened for opened, _ in seen), max(waiting for _, waiting in seen)
    return [one for one in asking.result() if isinstance(one, Answer)], each, most


async def measure(cluster: Cluster, gateway_id: str) -> None:
    count, meter = len(cluster.replicas), Meter(cluster)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2)) as http:
        client_id = cluster.replicas[0].client(gateway_id, UNLIMITED)
        sites = [Site(replica, gateway_id, http, client_id) for replica in cluster.replicas]
        for site in sites:
            await (await site.visitor()).ask(WORDS)
        shared_out = [await sites[number % count].visitor() for number in range(ANSWERS)]
        answers, each, (opened, waiting) = await _round(shared_out, meter)
        print(
            f"{count} replicas, {ANSWERS} answers, {ANSWERS - len(answers)} failed: "
            f"slowest {max(one.seconds for one in answers) / IDEAL_SECONDS:.2f} of its ideal duration\n"
            f"  CPU-ms an answer: replicas {sum(each[number] for number in range(count)):.1f}, "
            f"PostgreSQL {each['PostgreSQL']:.1f}, Redis {each['Redis']:.2f}; "
            f"{each['kB']:.0f} kB from Redis\n"
            f"  At most {opened} connections to PostgreSQL, and {waiting} waiting for a lock",
            flush=True,
        )
        for statement, times in meter.blocked.most_common(3):
            print(f"    Seen waiting {times} times: {' '.join(statement.split())}")
        if count > 1:
            _, each, _ = await _round(await sites[0].visitors(ANSWERS), meter)
            others = sum(each[number] for number in range(1, count)) / (count - 1)
            print(f"  With all visitors on one replica, each other one spends {others:.2f} CPU-ms an answer")


def _pin(cluster: Cluster) -> None:
    for replica, core in zip(cluster.replicas, cycle(os.sched_getaffinity(0))):
        for thread in psutil.Process(replica.process.pid).threads():
            os.sched_setaffinity(thread.id, [core])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1, 2, 10], metavar="replicas")
    parser.add_argument("--pin", action="store_true", help="keep each replica on one core, on Linux")
    options = parser.parse_args()
    for count in options.counts:
        with (
            tempfile.TemporaryDirectory() as folder,
            processes.upstream() as provider_url,
            cluster_of(count, lambda name, root=folder: Path(tempfile.mkdtemp(name, dir=root))) as cluster,
        ):
            if options.pin:
                _pin(cluster)
            model = {"baseAddress": f"{provider_url}/v1", "modelName": "bench"}
            gateway_id = cluster.replicas[0].gateway(None, systemInstruction="Answer briefly.", **model)
            uvloop.run(measure(cluster, gateway_id))


if __name__ == "__main__":
    main()
