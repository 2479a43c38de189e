"""What an earlier version derived from people is traced back to them by a migration."""

from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from tests.desk.test_takeover import handed_off, sql, status
from tests.support.knowledge import searchable_collection
from tests.support.pages.visitor import Visitor
from tests.support.privacy import PEOPLE, unique_word
from tests.support.servers.databases import engine_of
from tests.support.servers.server import data, eventually


def migrate_again(server):
    migration = import_module("aivax_app.store.migrations.versions.0025_what_was_derived_from_people")
    sql(server, "DROP TABLE correction_origin")
    with engine_of(server).begin() as connection, Operations.context(MigrationContext.configure(connection)):
        migration.upgrade()


@pytest.mark.parametrize("strategy", ["Plain", "QueryFunction"])
def test_an_old_correction_finds_its_person_and_leaves_strangers_citations(server, provider, strategy):
    asker, word = server.chat(provider), unique_word()
    asker.ask(f"I am {word}")
    # An ordinary document is cited as a correction used to be. It gets a correction's name afterwards.
    document = {"name": word, "title": f"I am {word}", "contents": "Refunds take five days."}
    collections = [searchable_collection(server, [document])]
    stranger = server.chat(
        provider, knowledgeCollections=collections, rerankerName="lexical", queryStrategy=strategy
    )
    if strategy == "QueryFunction":
        provider.call(("query", {"query": "refunds"}))
    provider.say("Five days [1].")
    answer = stranger.ask("Refunds?")["createdMessages"][-1]
    assert word in answer["sources"][0]["title"]
    name = f"correction-{asker.log()['id']}-1"
    sql(server, "UPDATE document SET name = :name WHERE name = :word", name=name, word=word)

    migrate_again(server)
    history = server.http.get(stranger.path)
    assert data(history)["messages"][-1]["sources"][0]["title"] == "Support team"
    assert word not in history.text + str(stranger.log())
    assert (
        data(server.api.post(f"{PEOPLE}/erase", json={"personId": asker.log()["personId"]}))["corrections"]
        == 1
    )


def test_an_old_handoff_gets_back_its_address_and_that_it_was_cancelled(server, provider):
    session, address = handed_off(server, provider), f"{unique_word()}@example.com"
    with Visitor(server, session) as visitor:
        visitor.do("leave_email", form={"email": address})
        visitor.do("stop_waiting")
        eventually(lambda: status(session) == "cancelled")
    sql(server, "UPDATE handoff SET status = 'ended', email = '' WHERE client_id = :id", id=session.client_id)
    sql(server, "UPDATE conversation SET handed_off_at = created_at WHERE session_id = :id", id=session.id)

    migrate_again(server)
    assert status(session) == "cancelled"
    [found] = data(server.api.get(PEOPLE, params={"email": address}))
    assert found["id"] == session.log()["personId"]
