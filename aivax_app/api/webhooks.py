"""Where Telegram and the WhatsApp providers deliver messages."""

from fastapi import APIRouter

from aivax_app.channels import receiving as receiving

router = APIRouter(prefix="/api/v1/intl", tags=["Messengers"])
