"""The built-in models that search uses. The server and the workers both read this list."""

from typing import NamedTuple


class Encoder(NamedTuple):
    repository: str
    pooling: str
    unrelated: float = 0
    """The cosine that the model gives two texts that have nothing in common."""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


GRANITE = Encoder("ibm-granite/granite-embedding-107m-multilingual", "CLS", unrelated=0.52)
MINI_LM = Encoder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "MEAN")
CROSS_ENCODER = Encoder("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "RANK")

EMBEDDERS = {one.name: one for one in (GRANITE, MINI_LM)}
BY_REPOSITORY = {one.repository: one for one in (*EMBEDDERS.values(), CROSS_ENCODER)}
