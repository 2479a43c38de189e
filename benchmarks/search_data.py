"""Many passages that are shaped like a few real ones, for `benchmarks.search`.

Each made-up document has ten passages, and draws two real ones at random: its subject and an aside.

- A vector is the real vectors' mean plus three deviations from it. Half of the variance is the subject's, a
  quarter the aside's, and a quarter Gaussian noise with the real covariance.
- A text has 80 words. 20 are drawn from the subject's text, and 60 by Zipf's law from 200,000 words: the real
  ones in order of frequency, then made-up ones.
"""

import gzip
import hashlib
import json
import struct
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func
from sqlmodel import select

from aivax_app.knowledge.index import passages
from aivax_app.knowledge.tables import Collection, Document, Passage, passage_index
from aivax_app.providers import embeddings
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, insert, is_postgres, writes
from aivax_app.store.search.search_terms import terms
from aivax_app.store.search.text_search import Entry, as_tsvector
from benchmarks.search_questions import ARTICLES, QUESTIONS

TAGS = {"half": 2, "tenth": 10, "hundredth": 100}
"""Each tag is on every nth document."""

_PASSAGES_IN_A_DOCUMENT = 10
_SUBJECT_WORDS = 20
_OTHER_WORDS = 60
_VOCABULARY = 200_000
_BATCH = 5000


@dataclass(frozen=True)
class Real:
    texts: list[str]
    conversations: list[list[str]]
    """The user's and the assistant's messages by turns, ending with the user's."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([embeddings.RECOMMENDED, self.texts]).encode()).hexdigest()[:12]


class _Batch(NamedTuple):
    words: list[list[str]]
    vectors: np.ndarray


def read(path: Path | None) -> Real:
    """A set in the format of `benchmarks.retrieval`, or else the small shop."""
    if path is None:
        asked = [question for group in QUESTIONS.values() for question, _ in group]
        return Real(ARTICLES, [[asked[at - 1], "", question] for at, question in enumerate(asked)])
    raw = path.read_bytes()
    given = json.loads(gzip.decompress(raw) if path.suffix == ".gz" else raw)
    texts = [piece.content for text in given["documents"].values() for piece in passages.split(None, text)]
    return Real(texts, [question["turns"] for question in given["questions"]])


async def vectors_of(real: Real) -> np.ndarray:
    """Kept for later runs, since a few thousand passages take minutes."""
    kept = Path(tempfile.gettempdir()) / f"aivax-search-{real.digest}.npy"
    if not kept.exists():
        made = await embeddings.for_storage(await embeddings.current(), real.texts)
        np.save(kept, [np.frombuffer(vector, "<f4") for vector in made if isinstance(vector, bytes)])
    return np.load(kept)


def _batches(real: Real, vectors: np.ndarray, size: int) -> Iterator[_Batch]:
    """The real passages take the first places, so that each question has its answer."""
    random = np.random.default_rng(0)
    real_words = [terms(text) or ["empty"] for text in real.texts]
    known = [word for word, _ in Counter(word for words in real_words for word in words).most_common()]
    made_up = map("".join, random.choice([*"abcdeilmnoprstu"], (_VOCABULARY, 7)).tolist())
    vocabulary = np.array([*known, *made_up][:_VOCABULARY], object)
    shares = 1 / np.arange(1, _VOCABULARY + 1)
    mean = vectors.mean(axis=0)
    deviations = vectors - mean
    _, spreads, axes = np.linalg.svd(deviations / len(vectors) ** 0.5, full_matrices=False)
    for start in range(0, size, _BATCH):
        count = min(_BATCH, size - start)
        drawn = random.integers(len(vectors), size=(2, _BATCH // _PASSAGES_IN_A_DOCUMENT))
        subjects, asides = drawn.repeat(_PASSAGES_IN_A_DOCUMENT, axis=1)[:, :count]
        noise = (random.standard_normal((count, len(spreads)), np.float32) * spreads) @ axes
        mixed = mean + 0.5**0.5 * deviations[subjects] + 0.5 * deviations[asides] + 0.5 * noise
        others = random.choice(vocabulary, (count, _OTHER_WORDS), p=shares / shares.sum()).tolist()
        places = random.integers(1 << 30, size=(count, _SUBJECT_WORDS)).tolist()
        words = [
            [own[at % len(own)] for at in picked] + rest
            for own, picked, rest in zip(map(real_words.__getitem__, subjects), places, others, strict=True)
        ]
        for at in range(start, min(len(vectors), start + count)):
            words[at - start], mixed[at - start] = real_words[at], vectors[at]
        yield _Batch(words, (mixed / np.linalg.norm(mixed, axis=1, keepdims=True)).astype("<f4"))


async def fill(name: str, real: Real, size: int) -> str:
    """Makes a collection, and returns its id. It gets its name last, so a half-filled one is never reused."""
    collection_id = new_id()
    await writes(Db.add)(Collection(id=collection_id, name="Unfinished", revision=1))
    for batch in _batches(real, await vectors_of(real), size):
        await _add(collection_id, batch)
    await writes(lambda db: setattr(db.get_one(Collection, collection_id), "name", name))()
    return collection_id


@writes
def _add(db: Db, collection_id: str, batch: _Batch) -> None:
    first = (db.scalar(select(func.max(Passage.id))) or 0) + 1
    shared: dict[str, Any] = {"collection_id": collection_id, "vector_model": embeddings.RECOMMENDED}
    documents = [
        Document(name=str(first + at), contents="", index_state="indexed", updated_at=now(), **shared)
        for at in range(0, len(batch.words), _PASSAGES_IN_A_DOCUMENT)
    ]
    for number, document in enumerate(documents):
        document.tags = [tag for tag, every in TAGS.items() if number % every == 0]
    db.add_all(documents)
    db.flush()
    rows: list[dict[str, Any]] = [
        shared
        | {"id": first + at, "document_id": documents[at // _PASSAGES_IN_A_DOCUMENT].id, "revision": 1}
        | {"position": at % _PASSAGES_IN_A_DOCUMENT, "heading": "", "content": " ".join(words)}
        for at, words in enumerate(batch.words)
    ]
    if is_postgres():
        _copy(db, rows, batch)
        return
    with_vectors = [row | {"vector": v.tobytes()} for row, v in zip(rows, batch.vectors, strict=True)]
    db.connection().execute(insert(Passage), with_vectors)
    passage_index.put(db, [Entry(row["id"], collection_id, row["content"]) for row in rows])


def _copy(db: Db, rows: list[dict[str, Any]], batch: _Batch) -> None:
    cursor: Any = db.connection().connection.cursor()
    header = struct.pack(">HH", batch.vectors.shape[1], 0)  # Of pgvector's binary format.
    with cursor.copy(f"COPY passage ({', '.join(rows[0])}, vector) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types([*("int8" if isinstance(one, int) else "text" for one in rows[0].values()), "bytea"])
        for row, vector in zip(rows, batch.vectors.astype(">f4"), strict=True):
            copy.write_row([*row.values(), header + vector.tobytes()])
    cursor.execute("SELECT setval('passage_id_seq', %s)", [rows[-1]["id"]])
    cursor.execute("SET LOCAL gin_pending_list_limit = '256MB'")
    with cursor.copy("COPY passage_text (source_id, owner, terms) FROM STDIN") as copy:
        for row, words in zip(rows, batch.words, strict=True):
            copy.write_row([row["id"], row["collection_id"], as_tsvector(words)])
