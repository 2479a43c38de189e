"""Staff accounts and API keys, the audit trail and the history of settings."""
