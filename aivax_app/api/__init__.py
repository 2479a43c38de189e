"""The HTTP API: each route checks who is calling, calls a service and shapes the reply."""

import warnings

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning

from aivax_app.api import deferred_routes, errors, health, prometheus, webhooks
from aivax_app.api.edges import Edges
from aivax_app.api.protocols import completions, messages, models, responses
from aivax_app.api.sessions import handoff_routes, routes

_DESCRIPTION = """Management routes take a private API key as a bearer token. The routes of a session take its
access key in the path. Results come as `{message, data}`, and failures as `{error, details}`."""

_CONVERSING = (completions, responses, messages, models, routes, handoff_routes, webhooks, health, prometheus)


def create_api(*, defers_management: bool = False) -> FastAPI:
    # FastAPI causes this warning and hides it as it adds a route, but a `Wire` body's schema is built later.
    warnings.filterwarnings("ignore", "The 'alias' attribute", UnsupportedFieldAttributeWarning)
    api = FastAPIOffline(
        title="aivax",
        description=_DESCRIPTION,
        version="1",
        docs_url="/api/docs",
        redoc_url=None,
        openapi_url="/api/openapi.json",
        static_url="/api/docs-files",
        swagger_ui_parameters={"validatorUrl": None},
        responses=errors.DOCUMENTED,
        redirect_slashes=False,
    )
    for module in _CONVERSING:
        api.include_router(module.router)
    if defers_management:
        api.add_middleware(deferred_routes.ManagementOnFirstUse, api=api)
    else:
        deferred_routes.add_management(api)
    errors.install(api)
    api.add_middleware(Edges)
    return api
