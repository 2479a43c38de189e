"""Every table of the product, for the tools that work on a whole database."""

import importlib
import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_DECLARATION = re.compile(rb"^class .*table=True|TextIndex\(", re.MULTILINE)


def declaring_modules() -> list[str]:
    """Found in the sources, since a list kept by hand would miss the next table."""
    paths = (path for path in _PACKAGE.rglob("*.py") if _DECLARATION.search(path.read_bytes()))
    return sorted(".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts) for path in paths)


def declare_every_table() -> None:
    for module in declaring_modules():
        importlib.import_module(module)
