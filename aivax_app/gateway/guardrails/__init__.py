"""Rules that an operator puts around a model: what it may say, what it may read, and whom it answers."""
