"""An embeddings provider on loopback. Every test server uses one, unless given `AIVAX_EMBEDDING_URL=""`.

Texts are as similar as the words that they share, and the words in `MEANINGS` count as their translations.
"""

import re
import unicodedata
import zlib
from functools import cache

from tests.support.far_ends.loopback import Loopback

MEANINGS = {
    "devolucao": "return",
    "devolver": "return",
    "entrega": "delivery",
    "frete": "shipping",
    "garantia": "warranty",
    "gato": "cat",
    "reembolso": "refund",
}


def vector_of(text, dimensions=512):
    plain = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    vector = [0] * dimensions
    for word in {word.removesuffix("s") for word in re.findall("[a-z]{3,}", plain)}:
        meaning = MEANINGS.get(word, word)
        vector[zlib.crc32(meaning.encode()) % dimensions] += 3 if meaning in MEANINGS.values() else 1
    return vector


class Embedder(Loopback):
    """Set `trouble` to a function from the texts of a request to a Reply, or to None for the usual answer."""

    def __init__(self, dimensions=512, port=0):
        super().__init__(port)
        self.base_url = f"{self.url}/v1"
        self.dimensions = dimensions
        self.trouble = lambda texts: None
        self.embedded = []
        self.on("/v1/embeddings", self._embed)

    def _embed(self, request):
        texts = request.json["input"]
        if reply := self.trouble(texts):
            return reply
        self.embedded += texts
        items = [
            {"index": at, "embedding": vector_of(text, self.dimensions)} for at, text in enumerate(texts)
        ]
        return {"data": items[::-1]}


@cache
def shared_embedder():
    return Embedder()
