import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, func, select, table
from sqlalchemy.exc import OperationalError

from aivax_app.core.settings import settings
from aivax_app.people import memories
from aivax_app.people.memories import Memory
from aivax_app.people.people import Person
from aivax_app.store import database, migrations
from aivax_app.store.search.search_terms import terms
from aivax_app.store.search.text_search import Entry
from aivax_app.store.search.word_match import best_matches
from tests.support.servers.databases import fresh_database

index = memories._index


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def engine(request, tmp_path_factory):
    def forget_settings():
        settings.cache_clear()
        database.database_url.cache_clear()

    with fresh_database(request.param) as env, pytest.MonkeyPatch.context() as patch:
        patch.delenv("AIVAX_DATABASE_URL", raising=False)
        for name, value in (env | {"AIVAX_DATA_DIR": str(tmp_path_factory.mktemp("text"))}).items():
            patch.setenv(name, value)
        forget_settings()
        migrations.upgrade()
        yield database.writing_engine()
        database.close()
    forget_settings()


def owner_of(db, *texts):
    person = Person()
    db.add(person)
    db.flush()
    rows = [Memory(person_id=person.id, gateway_id="", content=text) for text in texts]
    db.add_all(rows)
    db.flush()
    index.put(db, [Entry(row.id, person.id, text) for row, text in zip(rows, texts, strict=True)])
    return person.id


def search(db, query, owners, **options):
    found = index.matches(query, owners=owners, **options)
    wanted = select(Memory.content).join(found, found.c.source_id == Memory.id)
    return list(db.scalars(wanted.order_by(found.c.score.desc())))


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("Mora em São Paulo", ["SAO", "são paulo", "sa\u0303o", '"paulo', "paulo*"]),
        ("Straße in Łódź, İstanbul", ["strasse", "lodz", "istanbul"]),
        ("Ordered SKU-4471.", ["SKU-4471", "sku4471", "4471", "sku 4471", "ＳＫＵ－４４７１"]),
        ("Ordered SKU4471.", ["SKU-4471", "4471"]),
        ("我住在北京，喜欢猫", ["北京", "猫", "住在北京"]),
        ("東京でラーメンを食べた", ["ラーメン", "東京"]),
        ("서울에서 살아요", ["서울"]),
        ("मुझे हिन्दी पसंद है", ["हिन्दी"]),
    ],
)
def test_text_is_found_as_people_type_it(engine, text, queries):
    with database.Db(engine) as db:
        owner = owner_of(db, text, "Something else, 9000")
        for query in queries:
            assert search(db, query, [owner]) == [text], query
            assert search(db, query, [owner], every_word=True) == [text], query


def test_matches_are_ranked_and_confined_to_owners(engine):
    with database.Db(engine) as db:
        first = owner_of(db, "green door", "green tea", "nut allergy", "a bicycle", "two cats")
        second = owner_of(db, "black tea")
        assert search(db, "which green tea?", [first]) == ["green tea", "green door"]
        assert search(db, "green tea", [first], every_word=True) == ["green tea"]
        assert search(db, "allergies", [first]) == ["nut allergy"]
        assert (
            set(search(db, "tea", [first, second]))
            == set(search(db, "tea", None))
            == {"green tea", "black tea"}
        )
        assert search(db, "tea", []) == search(db, "?!", [first]) == []
        assert search(db, first, [first], every_word=True) == []


def test_entries_follow_their_rows(engine):
    with database.Db(engine) as db:
        owner = owner_of(db, "walnut")
        index.put(db, [Entry(db.scalar(select(Memory.id)), owner, "pecan")])
        assert (search(db, "walnut", [owner]), search(db, "pecan", [owner])) == ([], ["walnut"])
        db.exec(delete(Person))
        assert db.scalar(select(func.count()).select_from(table("memory_text"))) == 0
        if not database.is_postgres():
            left = db.connection().exec_driver_sql("SELECT rowid FROM memory_text_fts('pecan OR walnut')")
            assert left.all() == []


def test_a_huge_text_is_found_by_its_beginning(engine):
    text = "needle " + "".join(chr(0x4E00 + n * n % 20011) for n in range(200_000))
    with database.Db(engine) as db:
        assert len(search(db, "needle", [owner_of(db, text)])) == 1


@given(st.lists(st.text() | st.sampled_from([*"\"'\\*:&|!()-^\0 ", " NEAR ", " OR ", "東"])).map("".join))
def test_any_text_is_a_query_that_finds_itself(engine, text):
    with database.Db(engine) as db:
        owner = owner_of(db, text)
        for every_word in (False, True):
            assert len(search(db, text, [owner], every_word=every_word)) == bool(terms(text))


def test_the_chore_deletes_only_expired_memories(engine):
    with database.Db(engine) as db:
        owner_of(db, "old", "lasting")
        db.scalar(select(Memory).filter_by(content="old")).expires_at = memories.now()
        db.flush()
        memories.forget_expired.within(db)
        assert list(db.scalars(select(Memory.content))) == ["lasting"]


def test_a_word_that_was_common_is_found_again_once_it_is_rare(engine):
    with database.Db(engine) as db:
        owner, other = owner_of(db, *["a fern"] * 2000, "the last fern"), owner_of(db, "a potted fern")

        def found(owner):
            return [db.get(Memory, key).content for key in best_matches(db, index, "fern", [owner], 3)]

        assert [found(owner), found(owner)] == [["a fern"] * 3] * 2
        assert found(other) == ["a potted fern"]
        db.exec(delete(Memory).filter_by(person_id=owner, content="a fern"))
        assert found(owner) == ["the last fern"]


@given(st.text("aZ09 -_./,'\n\0", max_size=30))
def test_ascii_text_has_the_same_terms_beside_other_text(text):
    assert terms(f"{text} é") == [*terms(text), "e"]


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
def test_a_search_that_fails_does_not_quote_the_question(engine):
    with database.Db(engine) as other, database.Db(engine) as db:
        other.connection().exec_driver_sql("LOCK memory_text")
        db.connection().exec_driver_sql("SET LOCAL lock_timeout = 1")
        with pytest.raises(OperationalError, match="lock timeout") as failure:
            best_matches(db, index, "eczema", ["someone"], 5)
    assert "eczema" not in str(failure.value)
