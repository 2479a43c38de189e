"""Calls to actions that wait for the visitor to allow them."""
