"""A self-hosted AI chat platform."""

import sys

from aivax_app.moved_modules import MovedFinder

sys.meta_path.insert(0, MovedFinder())
