"""Telegram and WhatsApp: one flow, and a thin adapter for each provider."""
