"""Cutting documents into passages, and keeping their vectors."""
