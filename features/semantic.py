"""What the groups that compare meanings share: documents and past queries in one vector space."""

from dataclasses import dataclass

import numpy as np

from features.group import FeatureGroup, Reading
from features.texts import Query, Texts
from models.arrays import Floats, Keys, Rows, hash_terms
from models.dense import Directions, VectorIndex, cosines
from models.sparse import Sparse
from models.stored import Stored
from models.votes import NEIGHBOURS, Votes

DOCUMENT_PROPOSALS, VOTE_PROPOSALS = 20, 10
CONVINCING = 0.25  # cosine
SHARPNESS = 15.0


@dataclass(frozen=True, eq=False)
class Embedded(Stored):
    vectors: Directions
    rows: Rows  # as in `Texts`


@dataclass(frozen=True, eq=False)
class SemanticGroup(FeatureGroup[Embedded]):
    """The columns are the cosine, the votes of the nearest past queries, and the cosine of the nearest voter."""

    documents: VectorIndex
    past_queries: VectorIndex
    votes: Votes

    def read_vector(self, vector: Floats, meaningful: bool) -> Reading[Embedded]:
        tally = self.votes.tally(*self.past_queries.search(vector, NEIGHBOURS), SHARPNESS)

        def compute(table: Embedded, rows: Rows) -> Floats:
            return np.concatenate([cosines(table.vectors, rows, vector)[None], tally.columns(table.rows[rows])])

        nearest, similarities = self.documents.search(vector, DOCUMENT_PROPOSALS)
        convinced = meaningful and len(nearest) > 0 and similarities[0] > CONVINCING
        return Reading(compute, np.concatenate([nearest, tally.leaders(VOTE_PROPOSALS)]), convinced)


def is_language(query: Query, pieces: int) -> bool:
    """Any string has a vector, and some document is nearest to it. But gibberish falls apart into tiny pieces."""
    if query.frequencies.any() or query.chinese:
        return True
    return 0 < 2.5 * pieces <= sum(map(str.isalpha, query.text))


def word_tokens(words: Keys) -> Keys:
    """The words, and each pair of neighbours."""
    return np.concatenate([words, words[:-1] * np.uint32(1_000_003) + words[1:]])


def identity_tokens(documents: Texts) -> list[Keys]:
    """A token that one document alone has, in which training can keep what its text does not say."""
    return list(hash_terms(f"\0{id}" for id in documents.ids)[:, None])


def bags(*fields: tuple[list[Keys], float]) -> Sparse:
    """A bag for each text, in which each field has the given weight however many tokens it holds."""
    rows, keys, weights = [], [], []
    for tokens, weight in fields:
        lengths = np.array([len(each) for each in tokens], np.int64)
        rows.append(np.repeat(np.arange(len(tokens)), lengths))
        keys += tokens
        weights.append(weight / np.sqrt(lengths[rows[-1]]))
    flat = np.concatenate([np.empty(0, np.uint32), *keys])
    return Sparse.from_entries(len(fields[0][0]), np.concatenate(rows), flat, np.concatenate(weights))
