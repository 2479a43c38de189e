"""Tools that a host page offers, and runs in the visitor's browser."""
