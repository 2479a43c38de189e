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
