"""The HTTP API: each route checks who is calling, calls a service and shapes the reply."""

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from aivax_app.api import (
    accounts,
    answers,
    chat_clients,
    collections,
    collections_documents,
    completions,
    conversations,
    conversations_export,
    embedding_settings,
    errors,
    gateways,
    health,
    integrations,
    jobs,
    key_limits,
    knowledge_import,
    models,
    people,
    public,
    query,
    scraping,
    skills,
    usage,
    webhooks,
)
from aivax_app.api.edges import Edges

_DESCRIPTION = """Management routes take a private API key as a bearer token. The routes of a session take its
access key in the path. Results come as `{message, data}`, and failures as `{error, details}`."""


def create_api() -> FastAPI:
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
    for module in (
        accounts,
        key_limits,
        completions,
        models,
        gateways,
        skills,
        knowledge_import,
        collections,
        collections_documents,
        query,
        chat_clients,
        public,
        conversations,
        conversations_export,
        answers,
        people,
        usage,
        embedding_settings,
        integrations,
        jobs,
        webhooks,
        health,
        scraping,
    ):
        api.include_router(module.router)
    errors.install(api)
    api.add_middleware(Edges)
    return api
