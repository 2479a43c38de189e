import os
import random
import struct
import subprocess
import sys
from uuid import uuid4

import sqlalchemy as sa

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.databases import engine_of, fresh_database
from tests.support.servers.server import ROOT, Server, data, eventually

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


def test_an_unusual_passage_is_found_among_more_than_the_shortlist_holds(server_on):
    server, chance = server_on("postgres"), random.Random(1)
    words = ["".join(chance.choices("bcdfghjklm", k=6)) for _ in range(200)]
    topics = ["warranty", "refund", "delivery", "shipping"]
    texts = (" ".join(chance.sample(words, 8) + chance.sample(topics, 2)) for _ in range(1300))
    filler = "\n\n".join(f"# {number}\n\n{text}" for number, text in enumerate(texts))
    needle = {"name": "needle", "contents": " ".join(topics + words[:4])}
    large = searchable_collection(server, [needle])
    data(server.api.put(f"{COLLECTIONS}/{large}/documents", json={"name": "filler", "contents": filler}))
    small = searchable_collection(server, [{"name": "small", "contents": "Our warranty."}])
    eventually(lambda: not data(server.api.get("/api/v1/settings/embeddings/status"))["queuedDocuments"], 90)

    def first(collection):
        query = {"collections": [collection], "terms": "garantia reembolso entrega frete", "minScore": 0}
        return data(server.api.post("/api/v2/query", json=query))["results"][0]["document"]["name"]

    assert (first(large), first(small)) == ("needle", "small")
    data(server.api.delete(f"{COLLECTIONS}/{large}"))
