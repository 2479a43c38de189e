"""Conversations as CSV and JSON Lines files."""
