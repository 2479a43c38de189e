"""Tokens, prices and the record of each call to a model."""
