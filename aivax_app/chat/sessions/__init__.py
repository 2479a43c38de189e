"""Sessions: who is talking, the message history and its files."""
