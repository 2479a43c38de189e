"""Turns: admitting a message, and running its answer."""
