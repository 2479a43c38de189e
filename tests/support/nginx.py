"""A real nginx in front of the server, with nothing set but `proxy_pass` and where its files go."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.server import eventually


@contextmanager
def nginx_before(server, folder):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("nginx is not installed.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    site = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server.url}; }} }}"
    config = folder / "nginx.conf"
    process_settings = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    config.write_text(f"{process_settings} http {{ access_log off; {paths} {site} }}")
    process = subprocess.Popen([program, "-e", "stderr", "-c", config])
    try:
        eventually((folder / "pid").exists)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
