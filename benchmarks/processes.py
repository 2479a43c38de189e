"""Starts what the load benchmarks measure, and reads what it costs."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from tests.support.servers.server import ROOT, Server, eventually


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _tree(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """Of the process and all its descendants, ended ones included."""
    return sum(sum(process.cpu_times()[:4]) for process in _tree(pid))


def megabytes(pid: int) -> float:
    return sum(process.memory_info().rss for process in _tree(pid)) / 1e6


@contextmanager
def running(command: list[Any], **options: Any) -> Iterator[int]:
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        yield process.pid
    finally:
        for member in _tree(process.pid):
            member.kill()
        process.wait()


@contextmanager
def upstream() -> Iterator[str]:
    port = free_port()

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running([sys.executable, "-m", "benchmarks.upstream", port], cwd=ROOT):
        eventually(listens)
        yield f"http://127.0.0.1:{port}"


@contextmanager
def aivax(provider_url: str) -> Iterator[tuple[Server, str]]:
    """A server with its default settings, and a gateway to the provider."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder)).start()
        try:
            model = {
                "baseAddress": f"{provider_url}/v1",
                "modelName": "bench",
                "apiKey": "the provider's key",
            }
            yield server, server.gateway(None, systemInstruction="Answer briefly.", **model)
        finally:
            server.kill()


def report(name: str, measured: float, target: float) -> bool:
    print(
        f"{name:<58}{measured:>9.2f}  at most {target:g}{'' if measured <= target else '  OVER'}", flush=True
    )
    return measured <= target
