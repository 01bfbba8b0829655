"""What people did with each document for this very query."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.behaviour import BehaviourGroup
from features.group import Column, Reading, score
from features.texts import Query
from features.view import View
from models.arrays import Floats, Rows, hash_text, largest
from models.lookup import Lookup
from models.ragged import Ragged
from models.votes import gather

PROPOSALS = 15


@dataclass(frozen=True, eq=False)
class Clicks(BehaviourGroup):
    columns = (
        score("click_rate"),
        Column("votes", 1),
        score("recent_votes"),
        Column("passed_over", -1),  # looks that brought no click
        Column("searchers"),
    )

    queries: Lookup  # by a hash of the text: a bundle holds nobody's words
    documents: Ragged  # by query
    statistics: Floats  # a row for each of `documents.values`
    searchers: Floats

    @classmethod
    def fit(cls, view: View) -> Self:
        evidence, material = view.evidence, view.material
        votes = evidence.pairs.weights
        passed_over = np.maximum(evidence.looks - (votes - evidence.credit), 0)
        asked = np.flatnonzero(evidence.searchers)
        offsets, at = evidence.pairs.locate(asked)
        return cls(
            material.documents.rows,
            Lookup.of(np.array([hash_text(material.queries[query].text) for query in asked], np.int64)),
            Ragged(offsets, evidence.pairs.values[at].astype(np.int32)),
            np.stack([evidence.rates, votes, evidence.recent, passed_over], 1)[at],
            evidence.searchers[asked],
        )

    def read(self, query: Query) -> Reading[Rows]:
        row = int(self.queries.find(np.array([hash_text(query.text)]))[0])
        if row < 0:
            return Reading(lambda _, rows: np.zeros((len(self.columns), len(rows)), np.float32))
        documents = self.documents[row]
        statistics = np.zeros((len(self.columns), len(documents)), np.float32)
        statistics[:-1] = self.statistics[self.documents.offsets[row] : self.documents.offsets[row + 1]].T

        def compute(table: Rows, rows: Rows) -> Floats:
            columns = gather(documents.copy(), statistics, table[rows])
            columns[-1] = self.searchers[row]
            return columns

        clicked = documents[largest(statistics[0], PROPOSALS)]
        return Reading(compute, clicked, clicked)
