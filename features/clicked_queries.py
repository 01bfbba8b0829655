"""BM25 over each document's text together with the queries that led to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.group import FeatureGroup, Reading, score
from features.texts import Query, Texts
from features.view import Material, View
from models.arrays import NO_ROWS, Floats, Rows
from models.bm25 import LONG, saturate
from models.lookup import Frequencies
from models.positions import BODY, POSITION_BITS, POSITION_MASK
from models.ragged import Ragged
from models.sparse import InvertedIndex, Sparse

PROPOSALS = 20
TITLE_WEIGHT, QUERY_WEIGHT = 2, 3  # against a term of the body


@dataclass(frozen=True, eq=False)
class ClickedQueries(FeatureGroup[Sparse]):
    columns = (score("expanded_bm25"),)

    asked: Sparse  # by document, and empty for a last one: its queries' terms, weighted by their click rates
    mean_length: float
    frequencies: Frequencies
    index: InvertedIndex

    @classmethod
    def fit(cls, view: View) -> Self:
        material, rates = view.material, view.evidence.relevance
        terms = material.once(_query_terms)
        offsets, at = terms.locate(rates.owners())
        pair = np.repeat(np.arange(len(rates.values)), np.diff(offsets))
        asked = Sparse.from_entries(
            view.evidence.documents + 1, rates.values[pair], terms.values[at], rates.weights[pair]
        )
        counts = _expand(material.documents, asked)
        mean_length = float(counts.sums().mean()) + 1e-9
        table = _saturated(counts, mean_length)
        return cls(table, asked, mean_length, Frequencies.count(table.values, len(table)), InvertedIndex.of(table))

    def describe(self, documents: Texts) -> Sparse:
        return _saturated(_expand(documents, self.asked), self.mean_length)

    def read(self, query: Query) -> Reading[Sparse]:
        # A spelling that people have searched with and clicked needs no correction.
        terms = np.where(self.frequencies.of(query.terms) > 0, query.terms, query.spelled[0])
        weights = self.frequencies.idf(terms)
        weights /= weights.sum() + np.float32(1e-9)

        def compute(table: Sparse, rows: Rows) -> Floats:
            return table.match(rows, terms, weights)[:1]

        found, _ = self.index.search(terms, weights, PROPOSALS)
        mostly_known = 2 * np.count_nonzero(self.frequencies.of(terms)) > len(terms)
        return Reading(compute, found, found if mostly_known else NO_ROWS)


def _query_terms(material: Material) -> Ragged:
    return Ragged.of([query.terms for query in material.queries], np.uint32)


def _expand(documents: Texts, asked: Sparse) -> Sparse:
    entries, queries = documents.positions.entries, asked.take(documents.rows % len(asked))
    return Sparse.from_entries(
        len(entries),
        np.concatenate([entries.owners(), queries.owners()]),
        np.concatenate([entries.values >> POSITION_BITS, queries.values]),
        np.concatenate(
            [np.where(entries.values & POSITION_MASK < BODY, TITLE_WEIGHT, 1), QUERY_WEIGHT * queries.weights]
        ),
    )


def _saturated(counts: Sparse, mean_length: float) -> Sparse:
    return counts.with_weights(saturate(counts.weights, np.minimum(counts.sums() / mean_length, LONG)[counts.owners()]))
