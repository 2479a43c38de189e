"""The team, API keys and the audit trail."""
