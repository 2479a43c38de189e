"""Builds the pages and the widget loader of a checkout, when their sources have changed."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aivax_app.core.errors import StartupError
from aivax_app.frontend import BUILT, PAGES_DIR, PROJECT, WIDGET_DIR
from aivax_app.frontend.node import node_environment

_WEB = PROJECT / ".web"
_CHAT_BUNDLE = "aivax_app/frontend/chat"
_PAGE_SOURCES = (
    "rxconfig.py",
    "aivax_app/aivax_app.py",
    "aivax_app/ui/**/*",
    "aivax_app/chat/clients/catalogues/*",
    "assets/**/*",
    f"{_CHAT_BUNDLE}/*",
)
_WIDGET_SOURCES = ("widget/**/*",)
_LOADER = "widget.js"
_STAMP = "sources.sha256"


def build_if_stale(*, force: bool = False) -> None:
    with _only_builder():
        for target, sources, build in (
            (PAGES_DIR, _PAGE_SOURCES, _build_pages),
            (WIDGET_DIR, _WIDGET_SOURCES, _build_widget),
        ):
            wanted = digest(PROJECT, sources)
            if force or not is_current(target / _STAMP, wanted):
                (target / _STAMP).unlink(missing_ok=True)
                build()
                (target / _STAMP).write_text(wanted)


def digest(root: Path, patterns: Iterable[str]) -> str:
    """A hash of the names and contents of the files under `root` that match a pattern."""
    found = {path for pattern in patterns for path in root.glob(pattern)}
    total = hashlib.sha256()
    for path in sorted(found):
        if path.is_file() and "__pycache__" not in path.parts:
            total.update(path.relative_to(root).as_posix().encode())
            total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def is_current(stamp: Path, value: str) -> bool:
    return stamp.is_file() and stamp.read_text() == value


@contextmanager
def _only_builder() -> Iterator[None]:
    BUILT.mkdir(exist_ok=True)
    lock = FileLock(BUILT / "build.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        _say("Waiting for another process to finish building the pages…")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _build_pages() -> None:
    environment = node_environment()
    # Without a named registry, Reflex probes public mirrors for the quickest.
    registry = _run(["npm", "config", "get", "registry"], environment)
    environment |= {
        "NPM_CONFIG_REGISTRY": registry.strip(),
        "REFLEX_USE_NPM": "1",
        "REFLEX_CHECK_LATEST_VERSION": "false",
        "REFLEX_ENV_MODE": "prod",
        "REFLEX_STATE_MANAGER_MODE": "memory",
        "REFLEX_DIR": str(PROJECT / ".node" / "reflex"),
        "REFLEX_WEB_WORKDIR": str(_WEB),
    }
    step = [sys.executable, "-m", "aivax_app.ui.reflex_compat.compiler"]
    if (_WEB / "node_modules").is_dir():
        _say("Compiling the pages…")
    else:
        _say("Downloading JavaScript packages and compiling the pages (about a minute, once)…")
    _run([*step, "generate"], environment)
    # Reflex writes these keys in a varying order, which would leave a clean checkout looking changed.
    for manifest in (PROJECT / "reflex.lock" / "package.json", _WEB / "package.json"):
        manifest.write_text(json.dumps(json.loads(manifest.read_bytes()), indent=2, sort_keys=True) + "\n")

    _mirror(PROJECT / _CHAT_BUNDLE, _WEB / "chat")
    # A change to an event handler alone leaves the generated JavaScript as it was.
    generated = digest(_WEB, ("*.js", "env.json", "package*.json", *_GENERATED_FOLDERS))
    generated += digest(PROJECT, ("aivax_app/ui/reflex_compat/plugins.py",))
    stamp = _WEB / "build" / _STAMP
    if not is_current(stamp, generated):
        _say("Bundling the pages…")
        _run([*step, "bundle"], environment)
        stamp.write_text(generated)
    _mirror(_WEB / "build" / "client", PAGES_DIR / "client")
    _mirror(_WEB / "backend", PAGES_DIR / "backend")


_GENERATED_FOLDERS = [
    f"{folder}/**/*"
    for folder in ("app", "app_components", "chat", "components", "public", "styles", "utils")
]


def _build_widget() -> None:
    source = PROJECT / "widget"
    _say("Minifying the widget loader…")
    _mirror(source, WIDGET_DIR)
    bundler = _WEB / "node_modules" / ".bin" / "rolldown"
    if not bundler.exists():
        _build_pages()
    output = ["--minify", "--format", "iife", "--file", str(WIDGET_DIR / _LOADER)]
    _run([str(bundler), str(source / _LOADER), *output], node_environment())


def _mirror(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)


def _run(command: list[str], environment: dict[str, str]) -> str:
    done = subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise StartupError(f"The pages could not be built.\n{done.stdout}{done.stderr}")
    return done.stdout


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
