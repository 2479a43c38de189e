"""The components of the chat page."""
