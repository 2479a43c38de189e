"""The console's downloads of conversations. They take the list's own query, or `?id=` for one."""

from collections.abc import AsyncIterator

from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.core import jsonl
from aivax_app.transcripts import filters
from aivax_app.transcripts.exports import export_csv, exporter
from aivax_app.transcripts.exports.export_json import JsonLines
from aivax_app.ui.console import file_routes, paths

ADDRESS = f"{paths.HOME}/exports/conversations"
"""The routes add `.csv` or `.jsonl` to this."""


async def _as_json(request: Request) -> AsyncIterator[bytes]:
    return await exporter.export(filters.from_query(request.query_params), JsonLines())


def csv_format(request: Request) -> export_csv.Csv:
    query = request.query_params
    separator = "semicolon" if query.get("separator") == "semicolon" else "comma"
    return export_csv.Csv(filters.zone_named(query.get("tz", "")), separator)


async def _as_csv(request: Request) -> AsyncIterator[bytes]:
    return await exporter.export(filters.from_query(request.query_params), csv_format(request))


file_routes.download_stream(f"{ADDRESS}.jsonl", Role.SUPPORT, jsonl.MEDIA_TYPE, _as_json)
file_routes.download_stream(f"{ADDRESS}.csv", Role.SUPPORT, export_csv.MEDIA_TYPE, _as_csv)
