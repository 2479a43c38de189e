"""What every fork finds loaded: the server, and the libraries that nearly every test makes it import."""

import gc
from importlib import import_module

from aivax_app.core.settings import settings
from aivax_app.frontend.build import build_if_stale

_ON_FIRST_USE = (
    "aivax_app.api.management.routers",
    "aivax_app.operations.config_command",
    "aivax_app.providers.sdk",
    "genai_prices",
)

gc.disable()
build_if_stale()
import_module("aivax_app.server.site").create_site()
for name in _ON_FIRST_USE:
    import_module(name)
assert not settings.cache_info().currsize, "A module read the settings, so no fork could have its own."
gc.freeze()
gc.enable()
