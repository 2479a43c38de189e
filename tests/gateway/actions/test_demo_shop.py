import json

import jwt

from tests.support.servers.server import CLIENTS, GATEWAYS, data


def test_a_demo_customer_sees_and_cancels_only_their_own_order(new_server, provider):
    server = new_server(OPENAI_BASE_URL=provider.base_url, OPENAI_MODEL="scripted")
    [client], [gateway] = data(server.api.get(CLIENTS)), data(server.api.get(GATEWAYS))
    server.session(client["id"], tag="someone").ask("Hi")
    assert "tools" not in provider.calls[-1]
    assert server.http.get("/demo/api/customers/ana/orders").status_code == 401
    assert 'data-accounts="open"' in server.http.get("/demo").text

    claims = jwt.decode(
        server.http.post("/demo/sign-in").json()["identity"], options={"verify_signature": False}
    )
    session = server.session(client["id"], tag=claims["sub"], metadata=claims["metadata"])

    def order():
        provider.call(("find_my_orders", {}))
        provider.say("Here it is.")
        session.ask("Where is my order?")
        [found] = json.loads(provider.messages[-1]["content"])
        return found["number"], found["status"]

    def cancelled(number):
        provider.call(("cancel_order", {"number": number}))
        provider.say("That is all.")
        [asked] = session.ask("Cancel it.")["approvals"]
        assert (asked["summary"], asked["status"]) == (f"Cancel order {number}", "pending")
        path = f"/api/v1/public/chat-clients/{session.access_key}/approvals/{asked['id']}"
        return data(server.http.post(path, json={"decision": "allow"}))["approvals"][0]["status"]

    number, status = order()
    assert status == "Being packed"
    assert "show_cards" in [tool["function"]["name"] for tool in provider.calls[-1]["tools"]]
    assert cancelled(str(int(number) + 1)) == "failed"
    assert cancelled(number) == "done"
    assert order() == (number, "Cancelled")

    data(server.api.patch(f"{GATEWAYS}/{gateway['id']}", json={"parameters": {"actions": []}}))
    assert server.http.post("/demo/sign-in").status_code == 404
    assert 'data-accounts="closed"' in server.http.get("/demo").text
