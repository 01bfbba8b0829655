"""The title's character n-grams, which find typos and prefixes."""

from dataclasses import dataclass
from typing import Self

from features.group import FeatureGroup, Reading, score
from features.texts import Query, Texts
from features.view import Material, View
from models.ngrams import NgramSpace, ngrams_of_each
from models.sparse import InvertedIndex, Sparse

PROPOSALS = 10
CONVINCING = 0.3  # cosine


@dataclass(frozen=True, eq=False)
class Ngrams(FeatureGroup[Sparse]):
    columns = (score("title_ngrams"), score("ngram_coverage"))  # the cosine, and the share of the query that is found

    space: NgramSpace
    index: InvertedIndex

    @classmethod
    def fit(cls, view: View) -> Self:
        return view.material.once(cls._index_titles)

    @classmethod
    def _index_titles(cls, material: Material) -> Self:
        grams = ngrams_of_each([title.text for title in material.documents.titles])
        space = NgramSpace.fit(grams)
        vectors = space.vectors(grams)
        return cls(vectors, space, InvertedIndex.of(vectors))

    def describe(self, documents: Texts) -> Sparse:
        return self.space.vectors(ngrams_of_each([title.text for title in documents.titles]))

    def read(self, query: Query) -> Reading[Sparse]:
        weights = self.space.weigh(query.ngrams)
        nearest, cosines = self.index.search(query.ngrams, weights, PROPOSALS)
        return Reading(
            lambda table, rows: table.match(rows, query.ngrams, weights), nearest, nearest[cosines > CONVINCING]
        )
