"""Builds the pages and the loader into a wheel, so that an installed copy needs no Node."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildFrontend(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        subprocess.run([sys.executable, "-m", "aivax_app", "build"], cwd=self.root, check=True)
        build_data["artifacts"] += ["/aivax_app/frontend/built/pages", "/aivax_app/frontend/built/widget"]
