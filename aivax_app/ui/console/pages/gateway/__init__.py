"""Gateways, skills and the playground."""
