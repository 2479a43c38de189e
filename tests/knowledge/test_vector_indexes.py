import random
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlmodel import SQLModel

from aivax_app.operations.postgres_move import declare_every_table
from aivax_app.store.migrations.text_index import is_drafted
from tests.support.far_ends.embedder import Embedder
from tests.support.jobs import JOBS, waiting
from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.databases import engine_of, set_time
from tests.support.servers.server import data, eventually

EMBEDDINGS = "/api/v1/settings/embeddings"
WORDS = [f"{first}a{last}" for first in "bdfghjkl" for last in "mnpvz"]
NEEDLE = " ".join([*WORDS[:6], "refund"])
INDEXES = """
    SELECT indexrelid, indisvalid, pg_get_indexdef(indexrelid) AS definition, idx_scan
    FROM pg_index JOIN pg_stat_user_indexes USING (indexrelid) WHERE indexrelname ~ 'hnsw'
"""


def document(name, count, topic, tags=()):
    chance = random.Random(name)
    sections = (f"# {number}\n\n{' '.join(chance.sample(WORDS, 6))} {topic}" for number in range(count))
    return {"name": name, "contents": "\n\n".join(sections), "tags": list(tags)}


def indexes(server):
    with engine_of(server).connect() as connection:
        return connection.exec_driver_sql(INDEXES).all()


def restarted(server):
    """A server looks at its indexes as it starts, and then only twice a minute."""
    eventually(lambda: not data(server.api.get(f"{EMBEDDINGS}/status"))["queuedDocuments"], 90)
    server.stop()
    server.start()


def found(server, collections, terms, **fields):
    """By meaning alone."""
    query = {
        "collections": collections,
        "terms": terms,
        "minScore": 0,
        "limit": 5,
        "reranker": "none",
    } | fields
    return [one["document"]["name"] for one in data(server.api.post("/api/v2/query", json=query))["results"]]


@pytest.fixture
def shop(new_server):
    server = new_server("postgres", AIVAX_VECTOR_INDEX_FROM=15)
    large = searchable_collection(server, [{"name": "needle", "contents": NEEDLE, "tags": ["rare"]}])
    filler = [document("refunds", 260, "refund"), document("cats", 210, "cat delivery", ["pets"])]
    data(server.api.put(f"{COLLECTIONS}/{large}/documents", json=filler))
    small = searchable_collection(server, [{"name": "small", "contents": "refund"}])
    return server, large, small


def test_a_large_collection_gets_an_index_that_is_mended_and_replaced(shop):
    server, large, small = shop

    def expect_full_results():
        assert found(server, [large], NEEDLE)[0] == "needle"
        assert found(server, [small], "reembolso") == ["small"]
        assert found(server, [large, small], "reembolso")[0] == "small"
        assert found(server, [small, large], NEEDLE)[0] == "needle"
        assert found(server, [large], "reembolso garantia", filter='tags has "rare"') == ["needle"]
        assert set(found(server, [large], "reembolso gato", filter='tags has "pets"')) == {"cats"}

    # An open transaction holds up the build, which must hold up nothing else.
    with engine_of(server).begin() as writer:
        writer.exec_driver_sql("LOCK TABLE passage IN ROW EXCLUSIVE MODE")
        restarted(server)
        [unfinished] = eventually(lambda: indexes(server))
        assert (unfinished.indisvalid, waiting(server)) == (False, {"vector_index": 1})
        searchable_collection(server, [{"name": "new", "contents": "Written during the build."}])
        expect_full_results()
        writer.exec_driver_sql(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_progress_create_index "
            "WHERE datname = current_database()"
        )
        eventually(lambda: set_time(server, "job", "due_at", -1, kind="vector_index", lease=""))
    [built] = eventually(lambda: [one for one in indexes(server) if one.indisvalid])
    assert built.indexrelid != unfinished.indexrelid
    assert large in built.definition
    expect_full_results()
    declare_every_table()
    with engine_of(server).connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_drafted})
        assert compare_metadata(context, SQLModel.metadata) == []
    restarted(server)  # Which also makes its connections report their statistics.
    eventually(lambda: indexes(server)[0].idx_scan)

    # More dimensions than HNSW takes, and a name that must be quoted.
    with closing(Embedder(dimensions=4001)) as wide:
        data(
            server.api.patch(EMBEDDINGS, json={"baseAddress": wide.base_url, "modelName": "it's 100% :wide"})
        )
        eventually(lambda: len(wide.embedded) > 470)
        restarted(server)
        eventually(lambda: [one for one in indexes(server) if one.indisvalid and "wide" in one.definition])
        assert len(indexes(server)) == 1
        expect_full_results()

        data(server.api.delete(f"{COLLECTIONS}/{large}"))
        restarted(server)
        eventually(lambda: not indexes(server))


def test_only_postgres_lists_the_work_of_building_indexes(each_server, each_database):
    kinds = {one["kind"] for one in data(each_server.api.get(JOBS))["queues"]}
    assert ("vector_index" in kinds) == (each_database == "postgres")
