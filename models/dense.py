"""Dense vectors, a byte to a dimension, and an inverted-file index that searches them by cosine."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Array, Floats, Rows, kernel, largest, unit
from models.ragged import Ragged
from models.stored import Stored

Directions = NDArray[np.int8]

SCANNED = 3000  # vectors that one search reads, about
MAX_PROBES = 64


def quantize(vectors: Array) -> Directions:
    """Keep each row's direction."""
    peaks = np.abs(vectors).max(-1, keepdims=True) + 1e-12
    directions: Directions = np.rint(vectors * (127 / peaks)).astype(np.int8)
    directions.flags.writeable = False
    return directions


@kernel
def cosines(vectors: Directions, rows: Rows, query: Floats) -> Floats:
    """Between these rows and a unit vector."""
    result = np.empty(len(rows), np.float32)
    for i, row in enumerate(rows):
        vector = vectors[row]
        dot = square = np.float32(0)
        for d in range(len(query)):
            x = np.float32(vector[d])
            dot += x * query[d]
            square += x * x
        result[i] = dot / np.sqrt(square) if square else 0
    return result


@dataclass(frozen=True, eq=False)
class VectorIndex(Stored):
    vectors: Directions
    centroids: Directions
    clusters: Ragged  # the rows nearest each centroid

    @classmethod
    def of(cls, vectors: Directions) -> Self:
        count = 1 if len(vectors) <= SCANNED else int(2 * len(vectors) ** 0.5)
        centroids = _spherical_k_means(vectors, count) if count > 1 else np.ones((1, vectors.shape[1]), np.float32)
        nearest = _nearest(vectors, centroids)
        members = np.argsort(nearest, kind="stable").astype(np.int32)
        return cls(vectors, quantize(centroids), Ragged(np.searchsorted(nearest[members], range(count + 1)), members))

    def search(self, query: Floats, k: int, effort: int = SCANNED) -> tuple[Rows, Floats]:
        """The k rows nearest a unit vector and their cosines, best first. Exact while there is one cluster."""
        return _search(self.vectors, self.centroids, self.clusters.offsets, self.clusters.values, query, k, effort)


def _nearest(vectors: Array, centroids: Floats) -> Array:
    chunks = np.array_split(vectors, len(vectors) // 4096 + 1)
    return np.concatenate([(chunk.astype(np.float32) @ centroids.T).argmax(1) for chunk in chunks])


def _spherical_k_means(vectors: Directions, count: int) -> Floats:
    sample = unit(vectors[np.random.default_rng(0).permutation(len(vectors))[: 32 * count]].astype(np.float32))
    centroids = sample[:count]
    for _ in range(5):
        centroids = unit(_sum_by(_nearest(sample, centroids), sample, count))
    return centroids


@kernel
def _sum_by(groups: Array, vectors: Floats, count: int) -> Floats:
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    for i, group in enumerate(groups):
        for d in range(vectors.shape[1]):
            sums[group, d] += vectors[i, d]
    return sums


@kernel
def _search(
    vectors: Directions, centroids: Directions, offsets: Array, members: Rows, query: Floats, k: int, effort: int
) -> tuple[Rows, Floats]:
    closeness = cosines(centroids, np.arange(len(centroids), dtype=np.int32), query) + np.float32(2)
    rows = np.empty(max(2 * effort, SCANNED), np.int32)
    count = 0
    for cluster in largest(closeness, MAX_PROBES):
        for at in range(offsets[cluster], min(offsets[cluster + 1], offsets[cluster] + len(rows) - count)):
            rows[count] = members[at]
            count += 1
        if count >= effort:
            break
    scores = cosines(vectors, rows[:count], query)
    best = largest(scores, k)
    return rows[best], scores[best]
