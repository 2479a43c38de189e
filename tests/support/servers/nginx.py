"""A real nginx in front of the server."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.servers.needs import program
from tests.support.servers.server import eventually


def nginx_before(server, folder):
    """With nothing set but `proxy_pass` and where its files go."""
    return _running(folder, f"proxy_pass {server.url};")


def nginx_balancing(replicas, folder):
    """Sends each request and each socket to the next replica."""
    members = " ".join(f"server 127.0.0.1:{replica.port} max_fails=0;" for replica in replicas)
    headers = {"Host": "$http_host", "Upgrade": "$http_upgrade", "Connection": "$http_connection"}
    passed_on = " ".join(f"proxy_set_header {name} {value};" for name, value in headers.items())
    location = f"proxy_pass http://replicas; proxy_http_version 1.1; {passed_on}"
    return _running(folder, location, f"upstream replicas {{ {members} }}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _running(folder, location, upstream=""):
    port = free_port()
    with nginx(f"{upstream} server {{ listen 127.0.0.1:{port}; location / {{ {location} }} }}", folder):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def nginx(sites, folder):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    config = folder / "nginx.conf"
    process_settings = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    config.write_text(f"{process_settings} http {{ access_log off; {paths} {sites} }}")
    process = subprocess.Popen([program("nginx"), "-e", "stderr", "-c", config])
    try:
        eventually((folder / "pid").exists)
        yield
    finally:
        process.kill()
        process.wait()
