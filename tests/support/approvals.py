"""A shop whose assistant can cancel an order, once the visitor allows it."""

ORDER = {
    "type": "object",
    "properties": {"order": {"type": "integer"}, "reason": {"type": "string"}},
    "required": ["order"],
}
CANCEL = ("cancel_order", {"order": 7, "reason": "Too late"})
SUMMARY = "Cancels an order.\nOrder: 7\nReason: Too late"


def cancelling(backend, answer="Cancelled.", **fields):
    """The gateway's parameters."""
    action = {
        "name": "cancel_order",
        "description": "Cancels an order. Use it only when the user asks.",
        "method": "POST",
        "url": backend.on("/orders/*", answer) + "{order}/cancel",
        "parameters": ORDER,
        "requireApproval": True,
    }
    return {"actions": [action | fields]}


def cancellations(backend):
    return [request for request in backend.requests if request.path.startswith("/orders/")]
