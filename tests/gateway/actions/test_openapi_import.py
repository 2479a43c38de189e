import pytest

from tests.support.servers.server import GATEWAYS, data

SHOP = """
openapi: 3.0.3
servers:
  - url: /{version}
    variables: {version: {default: v2}}
security: [{cookie: []}, {oauth: [orders]}]
paths:
  /customers/{id}/orders/{order-id}:
    parameters:
      - $ref: '#/components/parameters/Order'
    get:
      operationId: getOrder
      summary: Finds an order.
      security: [{key: []}]
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [NO, SE, 2024-01-01]}}
        - {name: Version, in: header, required: true, schema: {default: 3}}
    patch:
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Change'
                - required: [count]
                  properties: {count: &count {type: integer, minimum: 0, exclusiveMinimum: true}}
    head: {}
  /photos:
    post: {requestBody: {content: {multipart/form-data: {}}}}
    get: {parameters: [{$ref: 'other.yaml#/a'}]}
    put: {parameters: [{name: X-Store, in: header, required: true, schema: *count}]}
components:
  parameters:
    Order: {name: order-id, in: path, required: true, description: Its number., schema: {type: integer}}
  schemas:
    Change:
      required: [id]
      properties:
        id: {type: string, readOnly: true}
        customerEmail: {type: string}
        note: {type: string, nullable: true, example: Hi}
        parent: {$ref: '#/components/schemas/Change'}
  securitySchemes:
    cookie: {type: apiKey, in: cookie, name: sid}
    key: {type: apiKey, in: header, name: X-Key}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
"""
LAUGHS = "openapi: 3.0.0\na0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.fixture
def gateway(server, provider):
    return f"{GATEWAYS}/{server.gateway(provider)}"


def test_operations_become_actions_that_save_and_run(server, backend, gateway):
    source = {"url": backend.on("/docs/openapi.yaml", SHOP)}
    found = data(server.api.post(f"{gateway}/actions/from-openapi", json=source))
    read, write = found["items"]
    address = backend.url + "/v2/customers/{user.id}/orders/{order-id}"
    order = {"type": "integer", "description": "Its number."}
    assert (read["name"], read["description"], read["requireApproval"]) == (
        "getOrder",
        "Finds an order.",
        False,
    )
    assert (read["url"], read["auth"], read["authName"]) == (
        address + "?country={country}",
        "Header",
        "X-Key",
    )
    assert read["parameters"]["properties"] == {
        "order-id": order,
        "country": {"type": "string", "enum": ["NO", "SE", "2024-01-01"]},
    }
    assert (write["auth"], write["tokenUrl"], write["scope"]) == ("OAuth", f"{backend.url}/token", "orders")
    assert (write["method"], write["url"], write["requireApproval"]) == ("PATCH", address, True)
    assert write["body"]["customerEmail"] == "{metadata.customer_email}"
    assert write["parameters"] == {
        "type": "object",
        "properties": {
            "order-id": order,
            "note": {"type": ["string", "null"]},
            "parent": {"type": "object"},
            "count": {"type": "integer", "minimum": 0, "exclusiveMinimum": 0},
        },
        "required": ["order-id", "count"],
    }
    assert {one["operation"]: one["reason"].split(".")[0] for one in found["skipped"]} == {
        "HEAD /customers/{id}/orders/{order-id}": "An action is a GET, POST, PUT, PATCH or DELETE",
        "POST /photos": "Its body is multipart/form-data",
        "GET /photos": "It refers to another file, other",
        "PUT /photos": "It needs the header X-Store, which an argument cannot fill",
    }
    assert data(server.api.get(gateway))["parameters"]["actions"] == []

    saved = server.api.patch(gateway, json={"parameters": {"actions": [read | {"authSecret": "k"}, write]}})
    assert [one["field"] for one in saved.json()["warnings"]] == ["parameters.actions.1.authSecret"]
    data(
        server.api.post(
            f"{gateway}/tools/try", json={"name": "getOrder", "user": "ana", "arguments": {"order-id": 7}}
        )
    )
    sent = backend.requests[-1]
    assert (sent.path, sent.headers["X-Key"], sent.headers["Version"]) == (
        "/v2/customers/ana/orders/7",
        "k",
        "3",
    )


def test_this_servers_own_description_is_imported(server, gateway):
    source = {"url": f"{server.url}/api/openapi.json"}
    found = data(server.api.post(f"{gateway}/actions/from-openapi", json=source))
    assert len(found["items"]) > 5 * len(found["skipped"])
    assert all(one["url"].startswith(server.url) for one in found["items"])


@pytest.mark.parametrize(
    ("document", "refusal"),
    [
        (None, "Give either url or document"),
        ({"swagger": "2.0"}, "document: This is Swagger 2"),
        ("<html>", "document: This is a web page"),
        ("a: [", "neither JSON nor YAML"),
        ("[" * 200, "nested more than 100"),
        (LAUGHS, "more than the limit of 500,000 values"),
        ({"openapi": "3.1.0"}, "no operations"),
        (SHOP, "baseUrl: The document does not say where"),
    ],
    ids=range(8),
)
def test_a_document_that_cannot_be_used_is_refused_with_its_cause(server, gateway, document, refusal):
    reply = server.api.post(f"{gateway}/actions/from-openapi", json={"document": document})
    assert reply.status_code == 400
    assert refusal in reply.json()["error"]
