"""Parsers for a provider's streamed reply. None does any I/O."""
