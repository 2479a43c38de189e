"""Alerts for staff, and the webhook that carries them."""
