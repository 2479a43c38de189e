import json
from uuid import uuid4

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.server import GATEWAYS, data


def new_collection(server):
    return (
        f"{COLLECTIONS}/{data(server.api.post(COLLECTIONS, json={'collectionName': 'Help'}))['collectionId']}"
    )


def names(server, path, **params):
    return [row["name"] for row in data(server.api.get(f"{path}/documents", params=params))["items"]]


def test_collections_and_documents_are_edited_listed_and_deleted(server_on, each_database):
    server = server_on(each_database)
    api, path, other = server.api, new_collection(server), new_collection(server)
    assert server.http.get(path).status_code == server.http.post(f"{path}/documents").status_code == 401
    assert api.post(COLLECTIONS, json={"collectionName": "@ours"}).status_code == 403
    name = f"Devoluções {uuid4().hex}"
    data(api.put(path, json={"context": "About returns.", "tags": ["pt"]}))
    data(api.put(path, json={"collectionName": name}))
    (row,) = data(api.get(COLLECTIONS, params={"filter": name.replace("çõ", "CO")}))["items"]
    assert (row["name"], row["context"], row["tags"]) == (name, "About returns.", ["pt"])

    def put(body):
        return data(api.put(f"{path}/documents", json=body))

    first = {"name": "b", "contents": "Ferns", "metadata": {"size": [1]}, "url": "https://shop.example/b"}
    (made,) = put(first)
    again = put([first, {"name": "a", "contents": "x" * 999}, first | {"tags": ["new"]}])
    assert [one["state"] for one in (made, *again)] == ["Created", "NotModified", "Created", "Modified"]
    document = f"documents/{made['documentId']}"
    assert (first | {"tags": ["new"]}).items() <= data(api.get(f"{path}/{document}")).items()
    for bad, field in (({"url": "javascript:alert(1)"}, "url"), ({"contents": " "}, "contents")):
        assert api.put(f"{path}/documents", json=first | bad).json()["details"][0]["field"] == field

    assert names(server, path) == names(server, path, order_by="name") == ["a", "b"]
    assert names(server, path, limit=1, page=2) == names(server, path, filter="B") == ["b"]
    assert names(server, path, filter="%") == names(server, path, state="Failed") == []
    listed = data(api.get(f"{path}/documents", params={"limit": 1}))
    assert listed["pageInfo"] == {"currentPage": 1, "hasMoreItems": True, "totalItems": 2}
    assert listed["items"][0]["contentsPreview"] == "x" * 200
    assert sum(data(api.get(path))["state"].values()) == 2

    assert api.get(f"{other}/{document}").status_code == api.delete(f"{other}/{document}").status_code == 404
    data(api.delete(f"{path}/{document}"))
    assert names(server, path) == ["a"]
    data(api.delete(f"{path}/reset-only"))
    assert names(server, path) == []

    put(first)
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


def test_both_query_routes_find_documents_for_either_kind_of_key(server):
    short = "Kettle SKU-4471 boils fast.\n\n" + "It is a kettle of steel. " * 100
    documents = [
        {"name": "kettle", "contents": short, "reference": "kitchen", "metadata": {"price": 9}},
        {"name": "care", "contents": "Descale monthly.", "reference": "kitchen"},
        {"name": "manual", "contents": "Unplug the toaster.\n\n" + "Crumbs fall into the tray. " * 300},
    ]
    base = {"collections": [searchable_collection(server, documents)], "reranker": "lexical", "minScore": 0}
    public = server.client_with({"x-api-key": server.new_key("--public"), "Origin": "https://shop.example"})

    def ask(terms, **fields):
        return public.post("/api/v2/query", json=base | {"terms": terms} | fields)

    reply = ask("kettle sku4471", include=["references"], filter=None)
    (result,) = data(reply)["results"]
    assert reply.headers["access-control-allow-origin"] == "*"
    assert (result["document"]["content"], result["document"]["metadata"]) == (short, {"price": 9})
    assert [other["name"] for other in result["references"]] == ["care"]
    (passage,) = data(ask("toaster"))["results"]
    assert "toaster" in passage["document"]["content"]
    assert len(passage["document"]["content"]) < 4000

    paging = {"limit": 1, "sort": {"by": "name", "dir": "asc"}}
    first = data(ask(["descale", "boils"], **paging))
    second = data(ask(["descale", "boils"], **paging, cursor=first["page"]["cursor"]))
    assert [(r["rank"], r["document"]["name"]) for r in first["results"] + second["results"]] == [
        (1, "care"),
        (2, "kettle"),
    ]
    assert second["page"] == {"cursor": None, "hasMore": False}

    body = base | {"term": "descale", "includeReferences": True}
    older = server.api.post("/api/v1/query", json=body, headers={"Origin": "https://shop.example"})
    assert "access-control-allow-origin" not in older.headers
    (found,) = data(older)
    assert (found["documentContent"], found["referencedDocuments"][0]["documentName"]) == (
        "Descale monthly.",
        "kettle",
    )

    assert server.http.post("/api/v2/query", json=body).status_code == 401
    assert public.get(COLLECTIONS).status_code == 403
    assert ask("x", collections=[str(uuid4())]).status_code == 404
    refusals = {
        "filter": ask("x", filter="name = 'a'"),
        "smart": ask("x", reranker="smart"),
        "browse": public.post("/api/v2/query/browse"),
        "answer": public.post("/api/v1/answer"),
    }
    for name, refusal in refusals.items():
        assert refusal.status_code == 400
        assert name in refusal.text
        assert "not supported" in refusal.text
