"""The votes of the past queries that are spelled most like this one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.behaviour import BehaviourGroup
from features.group import Reading, score
from features.texts import Query
from features.view import View
from models.arrays import Rows
from models.ngrams import NgramSpace
from models.ragged import Ragged
from models.sparse import InvertedIndex
from models.votes import NEIGHBOURS, Votes

PROPOSALS = 10
CONVINCING = 0.4  # cosine
SHARPNESS = 12.0


@dataclass(frozen=True, eq=False)
class SimilarQueries(BehaviourGroup):
    columns = (score("similar_query_votes"), score("nearest_similar_query"))

    space: NgramSpace
    index: InvertedIndex
    votes: Votes

    @classmethod
    def fit(cls, view: View) -> Self:
        queries = view.material.queries
        grams = Ragged.of([queries[query].ngrams for query in view.evidence.clicked_queries()], np.uint32)
        space = NgramSpace.fit(grams)
        return cls(view.material.documents.rows, space, InvertedIndex.of(space.vectors(grams)), Votes.of(view.evidence))

    def read(self, query: Query) -> Reading[Rows]:
        neighbours, cosines = self.index.search(query.ngrams, self.space.weigh(query.ngrams), NEIGHBOURS)
        tally = self.votes.tally(neighbours, cosines, SHARPNESS)
        convinced = len(cosines) > 0 and cosines[0] > CONVINCING
        return Reading(lambda table, rows: tally.columns(table[rows]), tally.leaders(PROPOSALS), convinced)
