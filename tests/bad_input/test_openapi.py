"""Schemathesis makes requests, valid and not, from our own OpenAPI description."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance

from aivax_app.api import create_api
from tests.support.confined import confined

SCHEMA = schemathesis.openapi.from_dict(create_api().openapi())
OPERATIONS = [result.ok() for result in SCHEMA.get_all_operations()]
REFERENCES = {
    "aiGatewayId": "gateway_id",
    "model": "gateway_id",
    "collections": "collection_id",
    "sessionId": "session_id",
    "personId": "person_id",
}


def with_real_ids(case, records):
    """A made-up id would end most requests at a 404."""
    for name in case.path_parameters or {}:
        case.path_parameters[name] = getattr(records, name, case.path_parameters[name])
    if isinstance(case.body, dict):
        case.body |= {name: getattr(records, real) for name, real in REFERENCES.items() if name in case.body}


def confine(case, address):
    if case.media_type == "application/json":
        case.body = confined(case.body, address)
    if isinstance(case.body, dict) and case.path.endswith("/settings/embeddings"):
        case.body["baseAddress"] = address
    if (
        isinstance(case.body, dict)
        and "/ai-gateways" in case.path
        and isinstance(case.body.get("parameters"), dict)
    ):
        case.body["parameters"] |= {"baseAddress": address, "modelName": "scripted"}


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_breaks_the_server(server, double, records, operation, effort):
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @settings(
        max_examples=effort * (10 if operation.body or operation.query else 2),
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.sampled_from([True, True, True, False]))
    def send(case, names_real_records):
        if names_real_records:
            with_real_ids(case, records)
        confine(case, double.base_url)
        reply = case.call(server.url, headers={"Authorization": f"Bearer {server.key}"}, timeout=30)
        # The double is no messenger, and a 502 says so.
        assert reply.status_code < 500 or reply.status_code == 502, reply.text
        case.validate_response(reply, checks=[response_schema_conformance])

    send()
