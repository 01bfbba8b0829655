"""Which searches pursue the need of an earlier one. People also move on to other things."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Array, Floats, Keys, Rows

REACH = 3  # searches ahead
SECONDS = 300
UNRELATED, RELATED = 0.35, 0.6  # similarities
BLIND_TRANSLATION = 0.3  # trust in a change of language, where no encoder can tell whether the need stayed


def find_rephrasings(
    query: Rows, session: Rows, day: Array, ngrams: Sequence[Keys], chinese: Array, vectors: Floats | None
) -> Floats:
    """`Searches.rephrased`. The last three arguments are by query."""
    rephrased = np.zeros((len(query), REACH), np.float32)
    for ahead in range(1, REACH + 1):
        too_late = (day[ahead:] - day[:-ahead]) * 86_400 > SECONDS
        earlier = np.flatnonzero((session[ahead:] == session[:-ahead]) & ~too_late & (query[ahead:] != query[:-ahead]))
        a, b = query[earlier], query[earlier + ahead]
        similarity = np.array([_overlap(ngrams[i], ngrams[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)])
        if vectors is not None:
            similarity = np.maximum(similarity, [vectors[i] @ vectors[j] for i, j in zip(a, b, strict=True)])
        trust = np.clip((similarity - UNRELATED) / (RELATED - UNRELATED), 0, 1)
        if vectors is None and ahead == 1:
            trust = np.maximum(trust, BLIND_TRANSLATION * (chinese[a] != chinese[b]))
        rephrased[earlier, ahead - 1] = trust
    return rephrased


def _overlap(a: Keys, b: Keys) -> float:
    """The cosine of two sets."""
    return float(len(set(a.tolist()).intersection(b.tolist())) / max(len(a) * len(b), 1) ** 0.5)
