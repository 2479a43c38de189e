"""What the demo shop's assistant is told and knows. The prices and promises match `widget/demo.html`."""

from aivax_app.chat.clients import demo_orders

INSTRUCTIONS = "You are the assistant of Fernleaf, an online shop for house plants. Be brief and friendly."

COLLECTION = "Fernleaf help"

# Only the demo's sign-in sets this metadata, so no other visitor is offered these actions.
_ORDERS = f"{demo_orders.ADDRESS}/customers/{{metadata.{demo_orders.METADATA_KEY}}}/orders"

ACTIONS = [
    {
        "name": "find_my_orders",
        "description": "Finds the user's orders, with their number and status. Show each as a card.",
        "url": _ORDERS,
        "resultPath": "orders",
    },
    {
        "name": "cancel_order",
        "description": "Cancels one of the user's orders.",
        "method": "POST",
        "url": _ORDERS + "/{number}/cancel",
        "parameters": {
            "type": "object",
            "properties": {"number": {"type": "string", "description": "From find_my_orders."}},
            "required": ["number"],
        },
        "resultPath": "{number: number, status: status}",
        "requireApproval": True,
        "approvalText": "Cancel order {number}",
    },
]

# Short, because reading the prompt is the built-in model's slow part.
ARTICLES = {
    "Shipping costs": "Shipping costs $6. It is free for orders over $50. Express shipping costs $15.",
    "Delivery time": (
        "Delivery takes 2 to 4 working days. Express orders arrive on the next working day. "
        "We email a tracking link when the order leaves."
    ),
    "Returns and refunds": (
        "You can return a plant within 30 days of delivery. The refund reaches your card in 5 working days."
    ),
    "Damaged plants": (
        "If a plant arrives damaged, send us a photo within 48 hours and we replace it for free."
    ),
    "Payment": "You can pay with Visa, Mastercard or PayPal. We do not accept cash.",
    "Cancelling an order": "You can cancel or change an order within 2 hours of placing it, under My orders.",
    "Support hours": "Support is open Monday to Friday, 9:00 to 17:00. Our email is help@fernleaf.example.",
    "Rubber plant": (
        "The rubber plant costs $38. It needs bright, indirect light. Water it once a week. "
        "It is toxic to cats and dogs."
    ),
    "Snake plant": (
        "The snake plant costs $26. It grows well in a dark corner. Water it every 3 weeks. "
        "It is toxic to cats and dogs."
    ),
    "Money plant": (
        "The money plant costs $18. It is 20 cm tall, and fits on a desk. Water it once a week. "
        "It is safe for cats and dogs."
    ),
    "Boston fern": (
        "The Boston fern costs $24. It likes a humid room, such as a bathroom. Water it twice a week. "
        "It is safe for cats and dogs."
    ),
}
