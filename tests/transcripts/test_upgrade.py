import os
import subprocess
import sys

from tests.support.servers.databases import fresh_database
from tests.support.servers.server import ROOT

SEARCH_AN_OLD_LOG = """
import asyncio
from alembic import command
from aivax_app.transcripts import conversation_list as finding
from aivax_app.transcripts.filters import Filter
from aivax_app.store import database, migrations

with database.writing_engine().begin() as connection:
    command.upgrade(migrations.alembic_config(connection), "0012")
    connection.exec_driver_sql('''
        INSERT INTO conversation (id, scope, token, origin, channel, gateway_id, gateway_name,
            caller_metadata, message_count, error_count, input_tokens, output_tokens, elapsed_ms,
            created_at, updated_at)
        VALUES ('c', 'session', 't', 'o', 'web', 'g', 'G', '{}', 1, 0, 0, 0, 0,
            '2026-01-01', '2026-01-01')''')
    connection.exec_driver_sql('''
        INSERT INTO log_entry (conversation_id, kind, role, details, created_at, text)
        VALUES ('c', 'message', 'user', '{}', '2026-01-01', 'Um chá verde')''')
migrations.upgrade()
print(ascii([found.snippet for found in asyncio.run(finding.page(Filter(q="CHA"), 5)).found]))
"""


def test_what_was_logged_before_the_index_is_found(each_database, tmp_path):
    with fresh_database(each_database) as database:
        env = os.environ | {"AIVAX_DATA_DIR": str(tmp_path), "AIVAX_DATABASE_URL": ""} | database
        printed = subprocess.check_output(
            [sys.executable, "-c", SEARCH_AN_OLD_LOG], env=env, cwd=ROOT, text=True
        )
    assert printed.strip() == ascii([["Um ", "chá", " verde"]])
