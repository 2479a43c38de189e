"""Collections on a test server."""

from tests.support.servers.server import data, eventually

COLLECTIONS = "/api/v1/collections"


def searchable_collection(server, documents, **fields):
    """Returns its id once each document can be found by its words."""
    made = data(server.api.post(COLLECTIONS, json={"collectionName": "Help"} | fields))["collectionId"]
    data(server.api.put(f"{COLLECTIONS}/{made}/documents", json=documents))

    def is_found(document):
        query = {
            "collections": made,
            "terms": document["contents"][:100],
            "reranker": "lexical",
            "minScore": 0,
        }
        results = data(server.api.post("/api/v2/query", json=query))["results"]
        return document["name"] in [result["document"]["name"] for result in results]

    eventually(lambda: all(map(is_found, documents)), 60)
    return made


def uploaded(server, collection, name, content):
    """Returns the import once it has ended, and its documents are indexed."""
    path = f"{COLLECTIONS}/{collection}"
    started = server.api.post(f"{path}/imports/file", files={"file": (name, content)}).json()["data"]
    eventually(lambda: data(server.api.get(f"{path}/imports/{started['id']}"))["state"] in ("done", "failed"))
    eventually(lambda: not data(server.api.get(path))["state"]["queuedDocuments"], 60)
    return data(server.api.get(f"{path}/imports/{started['id']}"))
