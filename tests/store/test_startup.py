import re
import subprocess
import sys
from contextlib import ExitStack

import psycopg
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from aivax_app.operations.schema import declare_every_table, declaring_modules
from aivax_app.store.migrations.text_index import is_drafted
from tests.support.knowledge import COLLECTIONS
from tests.support.servers.daemons import Postgres
from tests.support.servers.databases import engine_of, fresh_database
from tests.support.servers.server import CLIENTS, GATEWAYS, ROOT, Server, data


def test_the_migrations_give_the_tables_that_the_code_describes(server_on, each_database):
    declare_every_table()
    with engine_of(server_on(each_database)).connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_drafted})
        assert compare_metadata(context, SQLModel.metadata) == []


def test_the_server_starts_with_every_table_since_erasure_looks_only_in_those_it_knows():
    line = "import sys, aivax_app.server.site as site; site.create_site(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", line], cwd=ROOT, text=True).split()
    assert "aivax_app.people.memories" in declaring_modules()
    assert set(declaring_modules()) - set(loaded) == set()


def test_commands_that_start_together_migrate_once(tmp_path, each_database, meanwhile):
    with fresh_database(each_database) as env:
        server = Server(tmp_path, **env)
        keys = [meanwhile(server.new_key) for _ in range(3)]
        assert len({key.result() for key in keys}) == 3


def test_another_secret_key_or_a_newer_schema_refuses_to_start(tmp_path):
    server = Server(tmp_path)
    server.new_key()
    assert (server.data_dir / "secret.key").stat().st_mode & 0o077 == 0
    refusal = Server(tmp_path, AIVAX_SECRET_KEY="not the key that was made").command("serve", "--port", 0)
    assert refusal.returncode == 1
    assert "secret key is not the one" in refusal.stderr
    with engine_of(server).begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer release" in server.command("keys", "create", "--label", "x").stderr


def test_a_postgresql_with_no_connection_to_spare_is_named_without_a_traceback(tmp_path):
    # Leaves one connection: enough to migrate, but reading needs another.
    with Postgres(max_connections=4) as postgres, ExitStack() as others:
        server = Server(
            tmp_path, AIVAX_DATABASE_URL=postgres.url, AIVAX_SECRET_KEY="a secret key for the tests"
        )
        server.new_key()
        for _ in range(3):
            others.enter_context(psycopg.connect(postgres.url))
        refusal = server.command("serve", "--port", 0, timeout=120)
    assert refusal.returncode == 1
    assert re.search("Error: Cannot use the database at .* too many clients", refusal.stderr)
    assert "Traceback" not in refusal.stderr


def test_the_samples_are_made_once_and_use_the_openai_variables(new_server, provider):
    server = new_server(
        OPENAI_BASE_URL=provider.base_url, OPENAI_API_KEY="sk-from-the-shell", OPENAI_MODEL="scripted"
    )
    [client] = data(server.api.get(CLIENTS))
    [collection] = data(server.api.get(COLLECTIONS))["items"]
    documents = f"{COLLECTIONS}/{collection['id']}/documents"
    assert {row["indexState"] for row in data(server.api.get(documents))["items"]} == {"Queued"}
    with engine_of(server).connect() as connection:
        assert set(connection.scalars(sa.text("SELECT index_state FROM document"))) == {"deferred"}

    provider.say("It costs $6 [1].")
    answer = server.session(client["id"]).ask("How much does shipping cost?")
    assert [source["title"] for source in answer["sources"]] == ["Shipping costs"]
    assert {row["indexState"] for row in data(server.api.get(documents))["items"]} == {"Indexed"}
    assert provider.requests[0].headers["authorization"] == "Bearer sk-from-the-shell"
    assert "Fernleaf" in provider.messages[0]["content"]

    server.chat(provider).ask("Hi")
    assert "sk-from-the-shell" not in str(provider.requests[1].headers)

    data(server.api.delete(f"{CLIENTS}/{client['id']}"))
    server.stop()
    server.start()
    assert [row["name"] for row in data(server.api.get(GATEWAYS))] == ["Fernleaf assistant", "Shop"]
    assert len(data(server.api.get(COLLECTIONS))["items"]) == 1
    assert [row["name"] for row in data(server.api.get(CLIENTS))] == ["Site"]
