"""Chat clients: their settings, limits and visitor-facing strings."""
