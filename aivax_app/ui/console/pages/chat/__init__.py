"""Chat clients, with their sessions and messengers."""
