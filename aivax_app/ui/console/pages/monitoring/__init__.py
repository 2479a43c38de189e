"""The notification webhook and background work."""
