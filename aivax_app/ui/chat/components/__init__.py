"""What the chat page is drawn from."""
