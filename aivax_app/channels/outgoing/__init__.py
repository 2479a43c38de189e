"""From an answer to the messages that a messenger takes."""
