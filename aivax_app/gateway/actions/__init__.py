"""Actions: calls to any REST API, as tools."""
