"""Dates inside a sentence, written as `parts.local_time` writes them: in the reader's language and zone."""

from datetime import datetime

from aivax_app.ui.console.language import reader_zone, reads_portuguese

_ENGLISH = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PORTUGUESE = ("jan", "fev", "mar", "abr", "mai", "jun", "jul", "ago", "set", "out", "nov", "dez")


def day(moment: datetime) -> str:
    local = moment.astimezone(reader_zone())
    if reads_portuguese():
        return f"{local.day} de {_PORTUGUESE[local.month - 1]}. de {local.year}"
    return f"{_ENGLISH[local.month - 1]} {local.day}, {local.year}"


def day_and_time(moment: datetime) -> str:
    local = moment.astimezone(reader_zone())
    clock = f"{local:%H:%M}" if reads_portuguese() else f"{local:%I:%M %p}".lstrip("0")
    return f"{day(moment)}, {clock}"
