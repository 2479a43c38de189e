"""Replicas, started at the same moment on an empty PostgreSQL, with one Redis and one data folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tests.support.servers.daemons import Postgres, Redis
from tests.support.servers.server import Server

_CONNECTIONS_WITH_SPARE = 15


@dataclass
class Cluster:
    replicas: list[Server]
    postgres: Postgres | None = None
    redis: Redis | None = None


@contextmanager
def cluster_of(count, new_folder, **env):
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(max(100, _CONNECTIONS_WITH_SPARE * count)))
        redis = stack.enter_context(Redis())
        shared = {
            "AIVAX_DATABASE_URL": postgres.url,
            "AIVAX_REDIS_URL": redis.url,
            "AIVAX_SECRET_KEY": "a secret key for the tests",
            "AIVAX_DATA_DIR": new_folder("shared"),
        }
        replicas = [Server(new_folder("replica"), **shared | env) for _ in range(count)]
        for replica in replicas:
            stack.callback(replica.kill)
        with ThreadPoolExecutor() as threads:
            list(threads.map(Server.start, replicas))
        for replica in replicas:
            replica.key = replicas[0].key
        yield Cluster(replicas, postgres, redis)
