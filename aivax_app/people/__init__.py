"""The end users that sessions, limits, memories and logs belong to."""
