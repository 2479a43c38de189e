"""llama.cpp's server, for the chat worker. Importing it starts threads."""

from pathlib import Path
from typing import Any

import xllamacpp


def private_parameters(path: Path, request: dict[str, Any]) -> Any:
    """For a server that only the parent can reach, and that takes one request at a time."""
    params = xllamacpp.CommonParams()  # pyright: ignore[reportAttributeAccessIssue]
    params.model.path = str(path)
    params.model_alias = {request["name"]}
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [request["api_key"]]
    params.ui = params.endpoint_slots = False
    params.verbosity = 1  # Errors only.
    # One slot with the whole context: each further slot would cost the default chat model 800 MB.
    params.n_parallel = 1
    params.n_ctx = request["context_size"]
    return params


def start(params: Any) -> Any:
    return xllamacpp.Server(params)  # pyright: ignore[reportAttributeAccessIssue]
