"""Helpers that every adapter uses to turn a provider's fields into an `Incoming`."""

import re

from aivax_app.channels.adapter import Address, Incoming, Media, Undelivered
from aivax_app.channels.loose_json import Loose

MAX_ID_LENGTH = 256
_MAX_NAME_LENGTH = 100

COMMAND = re.compile(r"\s*/(?P<name>\w{1,32})(?:@(?P<bot>\w{1,64}))?(?!\S)")


def incoming(
    key: str, aliases: list[str], address: Address, name: str, text: str, media: Media | None
) -> Incoming | None:
    aliases = [alias for alias in dict.fromkeys(aliases) if 0 < len(alias) <= MAX_ID_LENGTH]
    if not (key and aliases and (text.strip() or media)):
        return None
    command = None if media else COMMAND.match(text)
    return Incoming(
        key=key,
        aliases=aliases,
        address={name: value for name, value in address.items() if value != ""},
        display_name=one_line(name),
        text=text,
        command=command["name"].lower() if command else None,
        media=media,
    )


def found(*messages: Incoming | Undelivered | None) -> list[Incoming | Undelivered]:
    return [message for message in messages if message]


def one_line(name: str) -> str:
    return " ".join(name.split())[:_MAX_NAME_LENGTH]


def location(latitude: Loose, longitude: Loose, *about: Loose) -> str:
    if latitude.number is None or longitude.number is None:
        return ""
    return _shared("location", [f"{latitude.number}, {longitude.number}", *(one.text for one in about)])


def contact(name: str, phones: list[str], vcard: str = "") -> str:
    phones = phones or re.findall(r"^(?:\w+\.)?TEL[^:\n]*:(.*)$", vcard, re.MULTILINE | re.IGNORECASE)
    return _shared("contact", [name, *phones])


def _shared(what: str, details: list[str]) -> str:
    said = "; ".join(filter(None, map(str.strip, details)))
    return f"[Shared a {what}: {said}]" if said else ""


def phone(address: str) -> str:
    """The phone number in a WhatsApp address. Empty for an opaque id such as `…@lid`."""
    number = re.fullmatch(r"\+?([0-9]{1,20})(?::[0-9]+)?(?:@s\.whatsapp\.net|@c\.us)?", address)
    return number[1] if number else ""


def whatsapp_ids(*addresses: Loose) -> list[str]:
    """Phone numbers come first: operators recognise them as tags, and sending to them always works."""
    given = [address.text for address in addresses if address.text]
    return [*filter(None, map(phone, given)), *(address for address in given if not phone(address))]


def webhooks(url: Loose) -> list[str] | None:
    """For a provider with at most one webhook. None if its reply lacks the field."""
    if not isinstance(url.value, str):
        return None
    return [url.value] if url.value else []
