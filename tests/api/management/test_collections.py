import json
from uuid import uuid4

import pytest

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.server import GATEWAYS, data

FERNS = {"name": "b", "contents": "Ferns", "metadata": {"size": [1]}, "url": "https://shop.example/b"}
LONG = {"name": "a", "contents": "x" * 999}


def new_collection(server):
    return (
        f"{COLLECTIONS}/{data(server.api.post(COLLECTIONS, json={'collectionName': 'Help'}))['collectionId']}"
    )


def names(server, path, **params):
    return [row["name"] for row in data(server.api.get(f"{path}/documents", params=params))["items"]]


def put(server, path, body):
    return data(server.api.put(f"{path}/documents", json=body))


def test_collections_need_a_key_and_a_name_that_is_not_reserved(each_server):
    server, path = each_server, new_collection(each_server)
    assert server.http.get(path).status_code == server.http.post(f"{path}/documents").status_code == 401
    assert server.api.post(COLLECTIONS, json={"collectionName": "@ours"}).status_code == 403


def test_a_collection_is_edited_field_by_field_and_found_without_accents(each_server):
    api, path = each_server.api, new_collection(each_server)
    name = f"Devoluções {uuid4().hex}"
    data(api.put(path, json={"context": "About returns.", "tags": ["pt"]}))
    data(api.put(path, json={"collectionName": name}))
    (row,) = data(api.get(COLLECTIONS, params={"filter": name.replace("çõ", "CO")}))["items"]
    assert (row["name"], row["context"], row["tags"]) == (name, "About returns.", ["pt"])


def test_putting_a_document_says_whether_it_changed(each_server):
    server, path = each_server, new_collection(each_server)
    (made,) = put(server, path, FERNS)
    again = put(server, path, [FERNS, LONG, FERNS | {"tags": ["new"]}])
    assert [one["state"] for one in (made, *again)] == ["Created", "NotModified", "Created", "Modified"]
    stored = data(server.api.get(f"{path}/documents/{made['documentId']}"))
    assert (FERNS | {"tags": ["new"]}).items() <= stored.items()


@pytest.mark.parametrize(("field", "bad"), [("url", "javascript:alert(1)"), ("contents", " ")])
def test_a_bad_document_is_refused_by_its_field(each_server, field, bad):
    refusal = each_server.api.put(f"{new_collection(each_server)}/documents", json=FERNS | {field: bad})
    assert refusal.json()["details"][0]["field"] == field


def test_documents_are_listed_filtered_and_paged(each_server):
    server, api, path = each_server, each_server.api, new_collection(each_server)
    put(server, path, FERNS)
    put(server, path, [LONG, FERNS | {"tags": ["new"]}])
    assert names(server, path) == names(server, path, order_by="name") == ["a", "b"]
    assert names(server, path, limit=1, page=2) == names(server, path, filter="B") == ["b"]
    assert names(server, path, filter="%") == names(server, path, state="Failed") == []
    listed = data(api.get(f"{path}/documents", params={"limit": 1}))
    assert listed["pageInfo"] == {"currentPage": 1, "hasMoreItems": True, "totalItems": 2}
    assert listed["items"][0]["contentsPreview"] == "x" * 200
    assert sum(data(api.get(path))["state"].values()) == 2


def test_documents_are_deleted_only_through_their_own_collection(each_server):
    server, api = each_server, each_server.api
    path, other = new_collection(server), new_collection(server)
    made, _ = put(server, path, [FERNS, LONG])
    document = f"documents/{made['documentId']}"
    assert api.get(f"{other}/{document}").status_code == api.delete(f"{other}/{document}").status_code == 404
    data(api.delete(f"{path}/{document}"))
    assert names(server, path) == ["a"]
    data(api.delete(f"{path}/reset-only"))
    assert names(server, path) == []


def test_a_deleted_collection_leaves_the_gateways_that_used_it(each_server):
    server, api = each_server, each_server.api
    path, other = new_collection(server), new_collection(server)
    put(server, path, FERNS)
    ids = [path[-36:], other[-36:]]
    gateway = f"{GATEWAYS}/{server.gateway(None, knowledgeCollections=ids)}"
    data(api.delete(path))
    assert data(api.get(gateway))["parameters"]["knowledgeCollections"] == ids[1:]
    assert "no collection" in api.patch(gateway, json={"parameters": {"knowledgeCollections": ids}}).text
    assert api.get(path).status_code == api.get(f"{path}/export.jsonl").status_code == 404
    data(api.delete(other))


def test_a_file_is_imported_around_its_bad_lines_and_exported_as_it_came(server_on, each_database):
    server = server_on(each_database)
    path = new_collection(server)

    def send(lines, mode="upsert"):
        texts = (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
        file = {"documents": "\r\n".join(texts).encode("utf-8-sig")}
        return server.api.post(f"{path}/documents", params={"insert-mode": mode}, files=file)

    full = {
        "docid": "a",
        "text": "é\u2028",
        "__ref": "r",
        "__tags": ["t"],
        "__meta": {"n": 0},
        "__title": "A",
    }
    many = [{"docid": f"n{number:03}", "text": "Moss"} for number in range(120)]
    result = data(send([full, "", "{oops", {"docId": 7, "text": "Seven"}, full, {"docid": "b"}, *many]))
    assert (result["received"], result["created"], result["failed"]) == (125, 122, 3)
    assert [error["line"] for error in result["errors"]] == [3, 5, 6]
    assert result["errors"][2]["message"] == "text: This field is required."
    exported = server.api.get(f"{path}/export.jsonl").content.splitlines()
    assert list(map(json.loads, exported)) == [{"docid": "7", "text": "Seven"}, full, *many]

    spoilt = send([full, '{"docid": "7", "text": "Sev'], "sync").json()
    assert "Nothing was removed" in spoilt["message"]
    assert (spoilt["data"]["skipped"], spoilt["data"]["removed"]) == (1, 0)
    assert send([""], "sync").status_code == send([full], "snyc").status_code == 400
    assert "multipart" in server.api.post(f"{path}/documents", json=full).json()["error"]
    synced = data(send([full | {"text": "New"}], "sync"))
    assert (synced["updated"], synced["removed"], names(server, path)) == (1, 121, ["a"])
    data(server.api.delete(path))


KETTLE = "Kettle SKU-4471 boils fast.\n\n" + "It is a kettle of steel. " * 100


@pytest.fixture(scope="module")
def kitchen(server):
    """The fields of a query that searches three documents by their words."""
    documents = [
        {"name": "kettle", "contents": KETTLE, "reference": "kitchen", "metadata": {"price": 9}},
        {"name": "care", "contents": "Descale monthly.", "reference": "kitchen"},
        {"name": "manual", "contents": "Unplug the toaster.\n\n" + "Crumbs fall into the tray. " * 300},
    ]
    return {"collections": [searchable_collection(server, documents)], "reranker": "lexical", "minScore": 0}


@pytest.fixture(scope="module")
def public(server):
    return server.client_with({"x-api-key": server.new_public_key(), "Origin": "https://shop.example"})


@pytest.fixture
def ask(public, kitchen):
    return lambda terms, **fields: public.post("/api/v2/query", json=kitchen | {"terms": terms} | fields)


def test_a_public_key_finds_a_document_and_its_references_from_any_site(ask):
    reply = ask("kettle sku4471", include=["references"], filter=None)
    (result,) = data(reply)["results"]
    assert reply.headers["access-control-allow-origin"] == "*"
    assert (result["document"]["content"], result["document"]["metadata"]) == (KETTLE, {"price": 9})
    assert [other["name"] for other in result["references"]] == ["care"]


def test_a_long_document_is_found_as_a_passage(ask):
    (passage,) = data(ask("toaster"))["results"]
    assert "toaster" in passage["document"]["content"]
    assert len(passage["document"]["content"]) < 4000


def test_query_results_are_sorted_and_paged(ask):
    paging = {"limit": 1, "sort": {"by": "name", "dir": "asc"}}
    first = data(ask(["descale", "boils"], **paging))
    second = data(ask(["descale", "boils"], **paging, cursor=first["page"]["cursor"]))
    assert [(r["rank"], r["document"]["name"]) for r in first["results"] + second["results"]] == [
        (1, "care"),
        (2, "kettle"),
    ]
    assert second["page"] == {"cursor": None, "hasMore": False}


def test_the_v1_query_answers_a_private_key_in_its_own_shape(server, kitchen):
    body = kitchen | {"term": "descale", "includeReferences": True}
    older = server.api.post("/api/v1/query", json=body, headers={"Origin": "https://shop.example"})
    assert "access-control-allow-origin" not in older.headers
    (found,) = data(older)
    assert (found["documentContent"], found["referencedDocuments"][0]["documentName"]) == (
        "Descale monthly.",
        "kettle",
    )


def test_a_query_needs_a_key_and_a_collection_that_exists(server, kitchen, public, ask):
    body = kitchen | {"term": "descale", "includeReferences": True}
    assert server.http.post("/api/v2/query", json=body).status_code == 401
    assert public.get(COLLECTIONS).status_code == 403
    assert ask("x", collections=[str(uuid4())]).status_code == 404
