"""Imports into a new collection, through the API."""

from tests.support.servers.server import data, eventually


class Imports:
    def __init__(self, server):
        self.server = server
        made = data(server.api.post("/api/v1/collections", json={"collectionName": "Help"}))
        self.path = f"/api/v1/collections/{made['collectionId']}"

    def post(self, route, **options):
        return self.server.api.post(f"{self.path}/imports/{route}", **options)

    def finished(self, started):
        def ended():
            job = data(self.server.api.get(f"{self.path}/imports/{started.json()['data']['id']}"))
            return job["state"] in ("done", "failed") and job

        return eventually(ended, 120)

    def file(self, name, content):
        return self.finished(self.post("file", files={"file": (name, content)}))

    def address(self, url, **options):
        return self.finished(self.post("url", json={"url": url, **options}))

    def remove(self, job):
        data(self.server.api.delete(f"{self.path}/imports/{job['id']}"))

    def names(self):
        return sorted(row["name"] for row in data(self.server.api.get(f"{self.path}/documents"))["items"])


def sitemap(kind, entry, *urls):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()
