"""Matching text in the same way on SQLite and PostgreSQL."""
