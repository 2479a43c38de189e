"""A self-hosted AI chat platform."""
