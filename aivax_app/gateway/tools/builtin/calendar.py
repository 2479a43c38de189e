"""Calendar: the user's appointments, read and written in the gateway's time zone."""

from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.builtin.definition import Arguments, define, holder_of, string
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed
from aivax_app.people import appointments
from aivax_app.people.belongings import Holder
from aivax_app.store.columns import now

MAX_FOUND = 20
_TEXT = {"type": "string"}
_DATE_LENGTH = len("2030-01-31")


def tools(inference: Inference) -> list[ServerTool]:
    holder = holder_of(inference)
    if holder is None:
        return []
    zone = ZoneInfo(inference.parameters.time_zone)
    return [
        define(
            "calendar_save",
            "Add an appointment for the user, or change one by id. Times are YYYY-MM-DDTHH:MM "
            f"in {zone.key}. Today is {now().astimezone(zone):%A %Y-%m-%d}.",
            partial(_save, holder, zone),
            {"title": string(200), "start": _TEXT, "end": _TEXT, "notes": string(1000), "id": _TEXT},
        ),
        define(
            "calendar_search",
            "List the user's appointments, by default from today on. Dates are YYYY-MM-DD.",
            partial(_search, holder, zone),
            {"query": string(200), "from": _TEXT, "to": _TEXT},
        ),
        define("calendar_delete", "Delete an appointment.", partial(_delete, holder), {"id": _TEXT}, ("id",)),
    ]


async def _save(holder: Holder, zone: ZoneInfo, arguments: Arguments) -> dict[str, Any]:
    saved = await appointments.save(
        holder,
        arguments.get("id"),
        title=arguments.get("title"),
        notes=arguments.get("notes"),
        start=_exact_time(arguments.get("start"), zone),
        end=_exact_time(arguments.get("end"), zone),
    )
    return _shown(saved, zone)


async def _search(holder: Holder, zone: ZoneInfo, arguments: Arguments) -> dict[str, Any]:
    first, last = arguments.get("from"), arguments.get("to")
    if not (first or last):
        first = f"{now().astimezone(zone):%Y-%m-%d}"
    since = _parsed(first, zone).astimezone(UTC) if first else None
    before = None
    if last:
        included = timedelta(days=1) if len(last) <= _DATE_LENGTH else timedelta(seconds=1)
        before = (_parsed(last, zone) + included).astimezone(UTC)
    found = await appointments.search(holder, arguments.get("query", ""), since, before)
    listed = {"appointments": [_shown(appointment, zone) for appointment in found[:MAX_FOUND]]}
    return listed | ({"laterOnesNotShown": len(found) - MAX_FOUND} if len(found) > MAX_FOUND else {})


async def _delete(holder: Holder, arguments: Arguments) -> str:
    await appointments.delete(holder, arguments["id"])
    return "Deleted."


def _parsed(written: str, zone: ZoneInfo) -> datetime:
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise ToolFailed(f"{written[:50]} is not a time. Write it as YYYY-MM-DDTHH:MM.") from None
    if not 1900 <= moment.year <= 2200:
        raise ToolFailed("the year must be from 1900 to 2200.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _exact_time(written: str | None, zone: ZoneInfo) -> datetime | None:
    if not written:
        return None
    moment = _parsed(written, zone)
    if len(written) <= _DATE_LENGTH:
        raise ToolFailed("give the time of day too, as YYYY-MM-DDTHH:MM.")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ToolFailed(
            f"the clocks change in {zone.key} then, so {written} is skipped or comes twice. "
            "Choose another time, or add a UTC offset."
        )
    return moment.astimezone(UTC)


def _shown(appointment: appointments.Appointment, zone: ZoneInfo) -> dict[str, Any]:
    start, end = appointment.starts_at.astimezone(zone), appointment.ends_at
    fields = {
        "id": appointment.id,
        "title": appointment.title,
        "day": f"{start:%A}",
        "start": start.isoformat(timespec="minutes"),
        "end": end and end.astimezone(zone).isoformat(timespec="minutes"),
        "notes": appointment.notes,
    }
    return {name: value for name, value in fields.items() if value}
