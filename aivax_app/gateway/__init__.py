"""A gateway is the assistant: its settings, and the one pipeline that answers with them."""
