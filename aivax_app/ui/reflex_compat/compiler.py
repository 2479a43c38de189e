"""The two halves of `reflex export`, which `frontend/build.py` runs in processes of their own."""

import os
import sys

from reflex.utils import build, prerequisites

COMPILING = "__AIVAX_COMPILING"
"""The environment variable that is set while the pages compile, when `t` must give both languages."""


def generate() -> None:
    """Writes the pages as JavaScript into `.web`, and installs the packages that they import."""
    if prerequisites.needs_reinit():
        prerequisites.initialize_reflex_user_directory()
        prerequisites.initialize_frontend_dependencies()
    # Every page depends on its socket, so prerendering would only lengthen the build.
    prerequisites.get_compiled_app(prerender_routes=False)
    build.set_env_json()


if __name__ == "__main__":
    os.environ[COMPILING] = "1"
    {"generate": generate, "bundle": build.build}[sys.argv[1]]()
