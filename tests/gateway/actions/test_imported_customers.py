"""Neither import lets the model, or a pasted sample, say which customer is meant."""

import asyncio

import pytest

from aivax_app.gateway.actions import curl_import, openapi_import

SHOP = "https://shop.example"


@pytest.mark.parametrize(
    ("name", "value"),
    [("email", "{metadata.customer_email}"), ("name", "{metadata.customer_name}"), ("number", "{user.id}")],
)
def test_the_customer_in_an_operations_path_comes_from_the_session(name, value):
    document = {"openapi": "3.1.0", "paths": {f"/customers/{{{name}}}/orders/{{order}}": {"get": {}}}}
    source = openapi_import.Source(document=document, base_url=SHOP)
    [action] = asyncio.run(openapi_import.proposed(source)).items
    assert action.url == f"{SHOP}/customers/{value}/orders/{{order}}"
    assert list(action.arguments) == ["order"]


@pytest.mark.parametrize("sample", ["ana@example.com", "ana%40example.com", "{email}"])
def test_a_customers_email_in_a_pasted_path_comes_from_the_session(sample):
    [action] = curl_import.proposed(f"curl '{SHOP}/customers/{sample}/orders'").items
    assert action.url == SHOP + "/customers/{metadata.customer_email}/orders"


def test_a_customers_email_in_a_pasted_body_comes_from_the_session():
    body = '{"customer": {"email": "ana@example.com"}, "order": 7}'
    [action] = curl_import.proposed(f"curl {SHOP}/returns -d '{body}'").items
    assert action.body == {"customer": {"email": "{metadata.customer_email}"}, "order": "{order}"}
