"""One conversation with a gateway, through either public door, so that a test can be run on both."""

from dataclasses import dataclass
from uuid import uuid4

from tests.support.servers.server import GATEWAYS, data
from tests.support.shop import user

ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}}
PAGE_TOOL = {
    "type": "function",
    "function": {"name": "$cart.add", "description": "Adds.", "parameters": ORDER},
}


def order_function(backend, name="find_order"):
    url = backend.on("/orders", lambda call: f"Order {call.json['function']['content']['order']}: by DHL")
    return {"name": name, "description": "Finds an order.", "callbackUrl": url, "contentFormat": ORDER}


def result_of(call, text):
    return {"role": "tool", "tool_call_id": call["id"], "content": text}


@dataclass
class Said:
    text: str
    calls: list
    usage: dict


class Door:
    """`vendor` is anything with the `parameters` of a gateway."""

    def __init__(self, server, vendor, **parameters):
        self.server = server
        self.gateway = server.gateway(None, **vendor.parameters | parameters)

    def change(self, **parameters):
        data(self.server.api.patch(f"{GATEWAYS}/{self.gateway}", json={"parameters": parameters}))

    def ask(self, *messages):
        """A text stands for a message of the user."""
        return self._read(self.send(*messages))

    def send(self, *messages):
        return self._post([user(one) if isinstance(one, str) else one for one in messages])


class SendPrompt(Door):
    def __init__(self, server, vendor, **parameters):
        super().__init__(server, vendor, **parameters)
        self.session = server.session(server.client(self.gateway, inputModes=["Image", "Document", "Audio"]))

    def _post(self, messages):
        return self.session.send(messages)

    def _read(self, response):
        result = data(response)
        return Said(
            result["completionText"], result["createdMessages"][-1].get("tool_calls", []), result["usage"]
        )


class Completions(Door):
    """Keeps only the standard OpenAI fields of a reply in its history, as most programs do."""

    def __init__(self, server, vendor, **parameters):
        super().__init__(server, vendor, **parameters)
        self.history, self.token = [], uuid4().hex

    def _post(self, messages):
        self.history += messages
        body = {"model": self.gateway, "messages": self.history, "conversation_token": self.token}
        return self.server.api.post("/v1/chat/completions", json=body)

    def _read(self, response):
        assert response.status_code == 200, response.text
        message = response.json()["choices"][0]["message"]
        given = message.get("tool_calls") or []
        calls = [{name: call[name] for name in ("id", "type", "function")} for call in given]
        kept = {"role": "assistant", "content": message["content"]}
        self.history.append(kept | {"tool_calls": calls} if calls else kept)
        return Said(message["content"], calls, response.json()["usage"])
