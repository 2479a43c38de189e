"""Signing in, and which role may send which event."""
