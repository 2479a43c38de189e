"""Vectors in memory, searched exactly. Imported on first use, since it needs numpy."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Matrix:
    """Immutable, so threads search it without a lock. Stored in blocks, so a change copies few rows."""

    blocks: tuple[tuple[np.ndarray, np.ndarray], ...] = ()

    def __len__(self) -> int:
        return sum(len(ids) for ids, _ in self.blocks)

    def extended(self, new_ids: Sequence[int], vectors: Sequence[bytes]) -> "Matrix":
        ids = np.array(new_ids, np.int64)
        rows = np.frombuffer(b"".join(vectors), "<f4").reshape(len(ids), -1)
        blocks = list(self._keeping(~np.isin(self._ids(), ids)).blocks)
        if blocks and len(blocks[-1][0]) < _BLOCK_ROWS:
            last_ids, last_rows = blocks.pop()
            ids, rows = np.concatenate([last_ids, ids]), np.concatenate([last_rows, rows])
        return Matrix((*blocks, (ids, rows)))

    def only(self, ids: Sequence[int]) -> "Matrix":
        return self._keeping(np.isin(self._ids(), ids))

    def nearest(
        self, vector: bytes, limit: int, also: Collection[int], allowed: Sequence[int] | None
    ) -> dict[int, float]:
        if not self.blocks:
            return {}
        ids, query = self._ids(), np.frombuffer(vector, "<f4")
        # Row by row, because a matrix product would start threads that fight the server for its cores.
        scores = np.concatenate([np.vecdot(rows, query) for _, rows in self.blocks])
        if allowed is not None:
            kept = np.isin(ids, allowed)
            ids, scores = ids[kept], scores[kept]
        chosen = np.isin(ids, list(also))
        chosen[np.argpartition(scores, -limit)[-limit:] if len(ids) > limit else slice(None)] = True
        return dict(zip(ids[chosen].tolist(), scores[chosen].tolist(), strict=True))

    def _ids(self) -> np.ndarray:
        return np.concatenate([np.empty(0, np.int64), *(ids for ids, _ in self.blocks)])

    def _keeping(self, wanted: np.ndarray) -> "Matrix":
        blocks, start = [], 0
        for ids, rows in self.blocks:
            kept = wanted[start : start + len(ids)]
            start += len(ids)
            if kept.any():
                blocks.append((ids, rows) if kept.all() else (ids[kept], rows[kept]))
        return Matrix(tuple(blocks))
