import os
import subprocess
import sys

from fastapi.routing import iter_route_contexts

from aivax_app.api import create_api
from aivax_app.api.deferred_routes import needs_management
from tests.support.servers.server import ROOT

ON_FIRST_USE = {
    *("openai", "genai_prices", "aivax_app.api.management", "alembic", "psycopg", "prometheus_client"),
    *("numpy", "scipy", "onnxruntime", "tokenizers", "huggingface_hub", "xllamacpp", "gguf"),
    *("PIL", "openpyxl", "anydoc", "markdownify", "bs4", "yaml", "jsonschema", "mcp"),
    *("authlib", "jwt", "requests", "segno", "aiosmtplib", "imapclient", "quotequail"),
}


def test_the_start_imports_nothing_that_is_optional(tmp_path):
    line = "import sys, aivax_app.server.site as site; site.create_site(); print(*sys.modules)"
    environment = os.environ | {"AIVAX_DATA_DIR": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", line], cwd=ROOT, env=environment, text=True)
    assert "aivax_app.providers.upstream" in loaded.split()
    assert not ON_FIRST_USE & set(loaded.split())


def test_every_management_route_loads_the_management_api_and_no_other_route_does():
    def paths(api):
        routes = (context.original_route for context in iter_route_contexts(api.routes))
        return {route.path for route in routes if not route.path.startswith(("/api/docs", "/api/openapi"))}

    at_start, whole = paths(create_api(defers_management=True)), paths(create_api())
    assert "/api/v1/ai-gateways" in whole - at_start
    assert set(filter(needs_management, whole)) == whole - at_start


def test_schemas_that_are_built_late_put_no_warning_in_the_log(server):
    assert server.http.get("/api/openapi.json").status_code == 200
    assert "UnsupportedFieldAttributeWarning" not in server.output
