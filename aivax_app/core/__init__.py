"""What every other package shares: errors, settings, messages, JSON rules and outbound HTTP."""
