"""A shop assistant with an order-lookup function, reached through the stock OpenAI SDK."""

import weakref

import openai


def sdk(server, key=None, url=None, **options):
    """Its connections are closed when it is dropped, so a test need not close it."""
    http, options = openai.DefaultHttpxClient(), {"max_retries": 0} | options
    client = openai.OpenAI(
        base_url=f"{url or server.url}/v1", api_key=key or server.key, http_client=http, **options
    )
    weakref.finalize(client, http.close)
    return client


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


class Shop:
    def __init__(self, server, provider, backend, **parameters):
        url = backend.on("/orders", lambda call: f"Order {call.json['function']['content']['order']}: by DHL")
        schema = {"type": "object", "properties": {"order": {"type": "integer"}}}
        function = {
            "name": "find_order",
            "description": "Finds an order.",
            "callbackUrl": url,
            "contentFormat": schema,
        }
        self.id = server.gateway(provider, protocolFunctions=[function], **parameters)
        self.provider, self.backend, self.client = provider, backend, sdk(server)

    def will_look_up(self, order, answer="Done.", text=""):
        [call_id] = self.provider.call(("find_order", {"order": order}), text=text)
        self.provider.say(answer, reasoning="It was found.")
        return call_id

    def ask(self, *messages, token=None, client=None, **fields):
        extra = fields | ({"conversation_token": token} if token else {})
        return (client or self.client).chat.completions.create(
            model=self.id, messages=messages, extra_body=extra
        )

    def shown(self, *messages, **fields):
        """The text of each message that the model is sent for this history."""
        self.provider.say("Noted.")
        self.ask(*messages, **fields)
        return [message["content"] for message in self.provider.messages if message["role"] != "system"]
