"""Serves one chat model with llama.cpp's OpenAI-compatible server. Run by `supervisor.py`."""

import json
from http.client import HTTPConnection
from pathlib import Path

from aivax_app.providers.local.worker.parent import ModelError, Parent, run

# Chats wait their turn, so a small model that loops must not hold the queue until the context is full.
DEFAULT_MAX_TOKENS = 1024
# Prompts of the chats that are not being answered right now; llama.cpp's own default is 8 GB.
PROMPT_CACHE_MIB = 512
# Their own templates silently drop tools or calls to them, and SmolLM3's thinks at length by default.
_FAMILIES = ("smollm2", "smollm3", "granite-3.3")


def serve(parent: Parent) -> object:
    # Imported here because they start threads, which must inherit the lowered priority.
    from aivax_app.providers.local.worker import llama_server
    from aivax_app.providers.local.worker.source import resolve

    request = parent.request
    path = resolve(request["source"], parent)
    parent.progress("loading")

    params = llama_server.private_parameters(path, request)
    params.prefill_assistant = False  # As at OpenAI, a last assistant message is history, not a draft.
    params.n_predict = DEFAULT_MAX_TOKENS
    params.cache_ram_mib = PROMPT_CACHE_MIB
    if threads := request["threads"]:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if family := next((one for one in _FAMILIES if one in request["name"].lower()), None):
        template = Path(__file__).with_name("chat.jinja").read_text("utf-8")
        params.chat_template = f"{{%- set family = '{family}' -%}}{template}"
    try:
        server = llama_server.start(params)
    except RuntimeError as error:
        raise ModelError(
            f"{path} could not be loaded: it is damaged, too large for the memory, or of an unsupported "
            "architecture. Get a fresh copy (a downloaded model is fetched again once deleted), or change "
            "AIVAX_LOCAL_MODEL.",
            quote_log=True,
        ) from error
    address = server.listening_address
    parent.report("ready", address=address, context_size=_context_size(address, request["api_key"]))
    return server


def _context_size(address: str, api_key: str) -> int:
    """llama.cpp lowers the context to what the model was trained for."""
    # One loopback request from a child process, which does not load `core.outbound`.
    connection = HTTPConnection(address.removeprefix("http://"))
    connection.request("GET", "/props", headers={"Authorization": f"Bearer {api_key}"})
    with connection.getresponse() as response:
        return json.load(response)["default_generation_settings"]["n_ctx"]


if __name__ == "__main__":
    run(serve)
