"""A tool's trial, as the text that Try it shows."""

from typing import Any

from aivax_app.gateway.actions.tryouts import Tried
from aivax_app.gateway.tools.tool import ServerTool
from aivax_app.ui.console.forms import argument_fields
from aivax_app.ui.console.language import t


def listed(tool: ServerTool) -> dict[str, Any]:
    schema = argument_fields.Arguments("", "").show(tool.schema)
    return {"name": tool.name, "description": (tool.description or "")[:500], "schema": schema}


def worded(tried: Tried) -> dict[str, Any]:
    request, reply = tried.request, tried.reply
    if tried.outcome == "done":
        tone, verdict = "good", t("It worked, in {time} ms.", time=tried.elapsed_ms)
    elif tried.outcome == "unknown":
        tone, verdict = "warn", t("It may or may not have taken effect.")
    else:
        tone, verdict = "bad", t("It failed.")
    return {
        "tone": tone,
        "verdict": f"{verdict} {t(tried.cause or '')}".strip(),
        "approval": tried.approval,
        "request": request and _message(f"{request.method} {request.url}", request.headers, request.body),
        "reply": reply and _message(f"HTTP {reply.status}", reply.headers, reply.body + "…" * reply.is_cut),
        "read": tried.result,
    }


def _message(first_line: str, headers: dict[str, str], body: str) -> str:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", body]
    return "\n".join(lines).strip()
