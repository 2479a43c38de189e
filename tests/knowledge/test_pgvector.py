import os
import struct
import subprocess
import sys
from uuid import uuid4

import sqlalchemy as sa

from tests.support.servers.databases import engine_of, fresh_database
from tests.support.servers.server import ROOT, Server

VECTOR = struct.pack("<3f", 0.1, -1e-7, 2 / 3)
UPGRADE_AND_COPY = f"""
import sqlalchemy as sa
from alembic import command
from aivax_app.knowledge.tables import Collection, Document, Passage
from aivax_app.store import database, migrations

def passage(id, vector):
    return Passage(id=id, collection_id="c", document_id="d", content="", vector=vector).model_dump()

with database.writing_engine().begin() as connection:
    command.upgrade(migrations.alembic_config(connection), "0018")
    old = sa.MetaData()
    old.reflect(connection, only=["passage"])
    for row in (Collection(id="c", name="C"), Document(id="d", collection_id="c", name="D", contents="")):
        table = old.tables[row.__tablename__]
        connection.execute(table.insert(), row.model_dump(include=set(table.c.keys())))
    connection.execute(old.tables["passage"].insert(), [passage(1, {VECTOR!r}), passage(2, None)])
migrations.upgrade()
with database.writing_engine().begin() as connection:
    connection.execute(sa.insert(Passage), [passage(3, {VECTOR!r}), passage(4, None)])
    print(connection.scalars(sa.select(Passage.vector).order_by(Passage.id)).all())
"""


def test_vectors_survive_the_migration_and_are_the_same_bytes_on_both_databases(each_database, tmp_path):
    with fresh_database(each_database) as database:
        env = os.environ | {"AIVAX_DATA_DIR": str(tmp_path), "AIVAX_DATABASE_URL": ""} | database
        line = [sys.executable, "-c", UPGRADE_AND_COPY]
        printed = subprocess.check_output(line, env=env, cwd=ROOT, text=True)
    assert printed.strip() == str([VECTOR, None, VECTOR, None])


def test_a_role_that_cannot_add_the_extension_is_told_what_to_do(tmp_path):
    role = f"aivax_{uuid4().hex}"
    with fresh_database("postgres") as env:
        admin = engine_of(Server(tmp_path, **env)).execution_options(isolation_level="AUTOCOMMIT")
        url = sa.make_url(env["AIVAX_DATABASE_URL"]).set(username=role, password=role)
        server = Server(tmp_path, **env | {"AIVAX_DATABASE_URL": url.render_as_string(hide_password=False)})
        with admin.connect() as connection:
            connection.exec_driver_sql(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
            try:
                connection.exec_driver_sql(f"GRANT ALL ON SCHEMA public TO {role}")
                assert (
                    "run CREATE EXTENSION vector" in server.command("keys", "create", "--label", "x").stderr
                )
                connection.exec_driver_sql("CREATE EXTENSION vector")
                assert server.new_key()
            finally:
                connection.exec_driver_sql(f"DROP OWNED BY {role}; DROP ROLE {role}")
